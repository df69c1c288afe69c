The two jobs of docs/ci.md, as they stand there, with a `gh` that keeps what it is given.

  $ awk '/^```sh/ { file = "job" ++n; next } /^```/ { file = "" } file { print > file }' \
  >   "$TESTDIR/../../docs/ci.md"
  $ mkdir bin benchmarks; printf '#!/bin/sh\necho "$@" > asked; cat > comment\n' > bin/gh
  $ chmod +x job1 job2 bin/gh; export PATH=$PWD/bin:$PATH STORE=$PWD/store PR=7
  $ takes() {
  >   echo "benchmark 'b' { setup = function()
  >     return { clock = 'manual', run = function() return $1 end } end }" > benchmarks/s.lua
  > }

A night that fails is kept, and does not become the base.

  $ takes 1e-3; ./job1 > /dev/null; ./job1 | tail -n1
  2 runs of 1 case: too few runs to find a step
  $ takes 'error "planted"'; ./job1 > /dev/null
  gpubench: *.json has no case with a time (glob)
  [1]
  $ head -n1 out/history.md; grep -c '"status":"ok"' store/base.json
  ## gpubench: 3 runs of 1 case: too few runs to find a step; 1 failing
  1

A pull request passes or fails, and gets its comment either way.

  $ takes 1e-3; ./job2 > /dev/null; cat asked; head -n1 comment
  pr comment 7 --body-file -
  ## gpubench: No regression
  $ takes 2e-3; ./job2 > /dev/null
  [1]
  $ head -n1 comment; grep -c '<failure type="slower"' out/run.xml
  ## gpubench: Regression in 1 case
  1

A comment that cannot be posted goes to the log, and leaves the job's status alone.

  $ mkdir refusing; printf '#!/bin/sh\nexit 4\n' > refusing/gh; chmod +x refusing/gh
  $ takes 1e-3; PATH=$PWD/refusing:$PATH ./job2 > log; echo $?; grep '^## ' log
  0
  ## gpubench: No regression
  $ takes 2e-3; PATH=$PWD/refusing:$PATH ./job2 > /dev/null
  [1]

A script that does not load fails the job and its test view, and posts nothing.

  $ rm asked; takes ')'; ./job2 > /dev/null 2>&1
  [2]
  $ grep -c '<error ' out/run.xml; test ! -e asked
  1
