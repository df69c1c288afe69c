`new` writes a script and a kernel that work.

  $ gpubench new demo
  Wrote demo.lua and demo.cu. Next:
    gpubench check demo.lua
    gpubench run demo.lua
  $ gpubench check demo.lua
  ok       demo/axpy (6 cases)
           plain: \d+ registers, occupancy 100% (re)
           unrolled: \d+ registers, occupancy 100% (re)
  6 cases: 6 ok
  $ mkdir sub && gpubench new "sub/it's \"mine\".lua" | grep check | sh | tail -n 1
  6 cases: 6 ok

It overwrites nothing, not even a link that leads nowhere, and writes both files or neither.

  $ echo mine > a.cu && ln -s nowhere b.lua
  $ for name in demo a b absent/c sub/ ..; do gpubench new $name; done
  gpubench: demo.lua exists already; nothing was written
  gpubench: a.cu exists already; nothing was written
  gpubench: b.lua exists already; nothing was written
  gpubench: cannot write absent/c.lua: No such file or directory
  gpubench: 'sub/' cannot name a script; try 'gpubench new demo'
  gpubench: '..' cannot name a script; try 'gpubench new demo'
  [2]
  $ cat a.cu; ls
  mine
  a.cu
  b.lua
  demo.cu
  demo.lua
  sub

`show` prints a bundled file as it is. A copy of a script works, and prefers a kernel beside it.

  $ gpubench show | grep ^kernel_attributes
  kernel_attributes +What the compiler made of two kernels, and how they fit the card\. (re)
  $ gpubench show event_timing > copy.lua
  gpubench: it uses iterate.cu; to change one, 'show' it into the same folder
  $ cmp copy.lua "$TESTDIR/../../scripts/event_timing.lua"
  $ gpubench check copy.lua | tail -n 1
  (\d+) cases: \1 ok (re)
  $ gpubench show iterate.cu | sed 's/iterate(/renamed(/' > iterate.cu
  $ gpubench check copy.lua | grep -m 1 -o 'iterate.cu has no such kernel'
  iterate.cu has no such kernel
  $ gpubench show event_timign
  gpubench: there is no bundled script or kernel 'event_timign'; did you mean 'event_timing'?
  [2]

Help.

  $ gpubench --version
  gpubench 0\.3\.0( \(commit [0-9a-f]+\))? (re)
  $ diff <(gpubench help pack) <(gpubench pack --help)
  $ gpubench help rnu
  gpubench: there is no verb 'rnu'; did you mean 'run'?
  [2]

The man page has no mistakes, and every flag of every verb.

  $ gpubench help --format man > page.1 && groff -ww -man -z page.1
  $ groff -man -Tascii -P-cbou page.1 > page.txt
  $ for verb in $(gpubench help | sed -n '/^Commands/,/^$/s/^   \([a-z]\+\).*/\1/p'); do
  >   gpubench help $verb | grep -o -- '--[a-z-]*'
  > done | sort -u > flags
  $ test $(wc -l < flags) -gt 20 && while read flag; do grep -q -- $flag page.txt || echo $flag; done < flags

Bash completes verbs, flags, their values, bundled scripts and files.

  $ source <(gpubench help --format bash)
  $ tab() { COMP_WORDS=(gpubench "$@") COMP_CWORD=$#; _gpubench; echo "${COMPREPLY[*]}"; }
  $ tab ch; tab --v; tab run --no; tab compare --th; tab help rep
  check
  --version
  --no-skip --no-cache --noise
  --threshold
  report
  $ tab run event_t; tab run demo.l; tab show iter; tab report cop
  event_timing
  demo.lua
  iterate.cu
  copy.lua
  $ tab run --format g; tab run --format = m; tab run --kernels ''; tab run --seed ''
  gbench
  md
  sub
  

The definitions for editors can lie in a folder of scripts.

  $ gpubench help --format lua > sub/gpubench.d.lua && gpubench list sub | wc -l
  6
