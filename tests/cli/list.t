An id has the parameters sorted by name, whole floats as integers, and / = % encoded.

  $ cat > demo.lua <<'LUA'
  > local function setup() return {} end
  > benchmark "plain" { setup = setup }
  > benchmark "kinds" { axes = { x = { 1e6, 0.1, 1e-7, 2^70, true, "a/b=c%" }, A = { 4 * KiB } }, setup = setup }
  > benchmark "gemm" {
  >   axes = { n = pow2(9, 10), impl = { { api = "cublas" }, { api = "tiled", tile = { 64, 128 } } } },
  >   where = function(p) return p.tile ~= 128 or p.n > 512 end,
  >   baseline = { api = "cublas" },
  >   setup = setup,
  > }
  > LUA
  $ gpubench list demo.lua
  demo/plain
  demo/kinds/A=4096/x=1000000
  demo/kinds/A=4096/x=0.1
  demo/kinds/A=4096/x=1e-07
  demo/kinds/A=4096/x=1.1805916207174113e+21
  demo/kinds/A=4096/x=true
  demo/kinds/A=4096/x=a%2Fb%3Dc%25
  demo/gemm/api=cublas/n=512
  demo/gemm/api=cublas/n=1024
  demo/gemm/api=tiled/n=512/tile=64
  demo/gemm/api=tiled/n=1024/tile=64
  demo/gemm/api=tiled/n=1024/tile=128

--axis replaces a parameter's values where it occurs, and picks among linked values.

  $ gpubench list demo.lua --filter '*gemm*' --axis n=1e6,4Mi --axis tile=1.5k
  demo/gemm/api=cublas/n=1000000
  demo/gemm/api=cublas/n=4194304
  demo/gemm/api=tiled/n=1000000/tile=1500
  demo/gemm/api=tiled/n=4194304/tile=1500
  $ gpubench list demo.lua --filter '*gemm*' --axis api=cublas
  demo/gemm/api=cublas/n=512
  demo/gemm/api=cublas/n=1024
  $ gpubench list demo.lua --axis tiles=1
  gpubench: --axis: no benchmark has the parameter 'tiles'; did you mean 'tile'?
  [2]
  $ gpubench list demo.lua --axis n=big
  gpubench: --axis n: 'big' is not a number (demo.lua:4)
  [2]

In a folder, subfolders are part of the name. Modules and hidden files are passed over.

  $ mkdir -p all/sub all/.git; ln -s .. all/sub/loop; echo 'return {}' > all/helper.lua
  $ echo 'benchmark "b" { setup = print }' | tee all/top.lua all/sub/deep.lua all/._top.lua > all/.git/x.lua
  $ gpubench list all/
  sub/deep/b
  top/b
  $ gpubench list all/helper.lua
  gpubench: all/helper.lua declares no benchmark
  gpubench: there is no case to run
  [2]

Each mistake names the file and the line.

  $ try() { printf 'local setup = print\nbenchmark "b" {\n  setup = setup,\n  %s\n}\n' "$1" > s.lua
  >   gpubench list s.lua 2>&1 | head -n "${2:-1}"; }
  $ try 'axis = {}'
  gpubench: s.lua:4: unknown key 'axis' in benchmark 'b'; did you mean 'axes'?
  $ try 'timeout = "10"'
  gpubench: s.lua:4: 'timeout' must be a number, not a string
  $ try 'axes = { n = 5 }'
  gpubench: s.lua:4: the axis 'n' must be a list, as in n = { 1, 2 }
  $ try 'axes = { n = {} }'
  gpubench: s.lua:4: the axis 'n' has no values
  $ try 'axes = { n = { 1, MB, 3 } }' 2
  gpubench: warning: s.lua:4: 'MB' is not defined, so it is nil; did you mean 'MiB'?
  gpubench: s.lua:4: the axis 'n' must be a plain list, with no keys and no nil in it
  $ try 'axes = { n = { 0 / 0 } }'
  gpubench: s.lua:4: 'n' has a value that is not finite
  $ try 'axes = { shape = { { 1, 2 } } }'
  gpubench: s.lua:4: 'shape' has a table with a value that has no name; write name = value
  $ try 'axes = { n = { 1 }, shape = { { n = 2 } } }'
  gpubench: s.lua:4: 'n' is set by two axes, 'n' and 'shape'
  $ try 'axes = { api = { "a" } }, baseline = { apy = "a" }'
  gpubench: s.lua:4: unknown key 'apy' in baseline: no axis sets it; did you mean 'api'?
  $ try 'axes = { api = { "a" } }, baseline = { api = "b" }'
  gpubench: s.lua:4: no case has the baseline's api=b
  $ try 'where = function(p) return p.n > 1 end' 2
  gpubench: warning: s.lua:4: no axis sets the parameter 'n', so it is nil
  gpubench: s.lua:4: attempt to compare number with nil
  $ try '} benchmark "alone" local _ = {'
  gpubench: s.lua:4: a benchmark's name must be followed by its table

Two cases with one id, and too many cases, stop the whole run.

  $ try 'axes = { n = { 1000, 1e3 } }'
  gpubench: s.lua:2: duplicate ids: two cases are called s/b/n=1000; an axis repeats a value
  $ try '} benchmark "b" { setup = setup'
  gpubench: s.lua:4: duplicate ids: s/b is also declared at s.lua:2
  $ cp all/top.lua .; gpubench list top.lua all
  gpubench: all/top.lua:1: duplicate ids: two cases are called top/b here and at top.lua:1
  [2]
  $ try 'axes = { a = range(1, 1e4), b = range(1, 1e4), c = range(1, 1e4) }'
  gpubench: s.lua:2: 'b' has 1000000000000 combinations, and a run is limited to 1,000,000 cases
  $ sed -i "s/1e4/100/g" s.lua; gpubench list top.lua s.lua
  gpubench: s.lua:2: 'b' has 1000000 combinations on top of 1 so far, and a run is limited to 1,000,000 cases
  [2]
