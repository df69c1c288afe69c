-- A case reads the same alone and among others: what one module or library does to its process
-- reaches no other, and a fresh process for Python is a fork.
local isolated = require "isolated"
local t = require "testing"

local folder, run, count, shell = isolated.folder, isolated.run, isolated.count, isolated.shell

local function module(name)
  return ([[import os
os.environ["SEEN"] = os.environ.get("SEEN", "") + "%s"
print("imported %s")
def seen(): return os.environ["SEEN"]
]]):format(name, name)
end

local function modules()
  return { ["a.py"] = module "a", ["b.py"] = module "b" }
end

local LOADS = [[benchmark "b" { axes = { at = { 1, 2 }, loads = { LISTS } }, setup = function(p)
  for name in p.loads:gmatch "%a" do call(name .. ".py", "seen") end
  return metric(os.getenv "SEEN" or "none")
end }]]

local function loading(lists, more)
  local ran = run(folder(LOADS:gsub("LISTS", lists) .. "", modules()), more)
  local seen = {}
  for _, case in ipairs(t.all_ok(ran)) do
    local before = seen[case.params.loads]
    seen[case.params.loads] = before and before ~= case.metrics.value or case.metrics.value
  end
  return seen, ran
end

t.test("a case's process holds just the modules that it loads, whatever came before", function()
  local alone = { a = "a", b = "b", ab = "ab", ba = "ba", aba = "ab", ["-"] = "none" }
  t.equal(loading '"a", "ab", "b", "-", "ba", "aba"', alone)
  t.equal(loading '"aba", "ba", "-", "b", "ab", "a"', alone)
end)

t.test("a case that loads fewer modules than a like one is measured again without them", function()
  local script = [[benchmark "b" { axes = { n = { 2, 1, 0, 3 } }, setup = function(p)
    for i = 1, math.min(p.n, 2) do call(("ab"):sub(i, i) .. ".py", "seen") end
    return metric(os.getenv "SEEN" or "none")
  end }]]
  t.equal(run(folder(script, modules())).values, { "ab", "a", "none", "ab" })
end)

t.test("modules that take turns are imported once each", function()
  local _, ran = loading '"a", "b", "-"'
  t.equal({ count(ran, "imported a"), count(ran, "imported b") }, { 1, 1 })
end)

t.test("on a card that takes one process, the lane's workers give way to each other", function()
  local env = { SIM_COMPUTE_MODE = "3" }
  local seen, ran = loading('"a", "b"', { "--wait=20", env = env })
  t.equal({ seen, count(ran, "imported a") }, { { a = "a", b = "b" }, 2 })
end)

t.test("each side of an A/B run has its own process, even for the same module", function()
  local script = [[benchmark "b" { axes = { n = { 1, 2 } }, setup = function()
    return metric(call("m.py", "add", require "side"))
  end }]]
  local files = { ["old/side.lua"] = "return 'o'", ["new/side.lua"] = "return 'n'" }
  files["m.py"] = "seen = set()\ndef add(side): seen.add(side); return ''.join(seen)"
  local ran = run(folder(script, files), { "--kernels=old", "--kernels=new" })
  t.equal(ran.values, { "o", "n", "o", "n" })
end)

t.test("a setting that a function changes is not there for the module's next case", function()
  local script = [[benchmark "b" { axes = { n = { 1, 2, 3 } }, setup = function(p)
    return metric(call("m.py", "mode", p.n == 2))
  end }]]
  local source = "import numpy\nnumpy.seterr(all='ignore')\ndef mode(sets):\n"
    .. "  if sets: numpy.seterr(all='raise')\n  return numpy.geterr()['divide']"
  t.equal(run(folder(script, { ["m.py"] = source })).values, { "ignore", "raise", "ignore" })
end)

t.test("a module's os.chdir holds for its own code, and not for the runner", function()
  local script = [[benchmark "b" { axes = { n = { 1, 2 } }, setup = function()
    local text = call("m.py", "read")
    cuda.kernel { file = "k.cu", name = "k" }
    return metric(text .. call("m.py", "read") .. assert(io.open "own"):read "a")
  end }]]
  local files = { ["data/own"] = "py ", own = "lua", ["k.cu"] = "__global__ void k() {}" }
  files["m.py"] = "import os\nos.chdir('data')\ndef read(): return open('own').read()"
  t.equal(run(folder(script, files)).values, { "py py lua", "py py lua" })
end)

-- Triton is one of the packages that a template imports, and the bridge asks little of it.
local function with_triton(script, source, more)
  local files = more or {}
  files["site/triton/__init__.py"] = "__version__ = '1'\nprint('imported triton')\n" .. source
  files["m.py"] = files["m.py"] or "import os, triton\ndef pid(): return os.getpid()"
  return folder(script, files)
end

local TWO_MODULES = [[benchmark "b" { axes = { file = { "m.py", "n.py" } }, setup = function(p)
  return metric(call(p.file, "pid"))
end }]]
local OTHER = "import os\nimport triton\ndef pid(): return os.getpid()"

t.test("a slow package is imported once for all modules, repeats and crashes", function()
  local script = [[benchmark "crash" { setup = function() call("m.py", "os.abort") end }
  benchmark "b" { axes = { file = { "m.py", "n.py" } }, setup = function(p)
    print("pid " .. call(p.file, "pid"))
    return { clock = "manual", run = function() return 1 end }
  end }]]
  local ran = run(with_triton(script, "", { ["n.py"] = OTHER }), { "--repeat=2" })
  t.contains(ran.cases[1].message, "signal 6")
  local pids, distinct = {}, 0
  for pid in ran.stderr:gmatch "pid (%d+)" do
    distinct = distinct + (pids[pid] and 0 or 1)
    pids[pid] = true
  end
  t.equal({ count(ran, "imported triton"), distinct }, { 1, 4 })
end)

t.test("a package that starts CUDA or a thread is imported by each worker instead", function()
  for _, source in ipairs {
    "import ctypes; ctypes.CDLL('./libcuda.so.1')",
    "import threading, time; threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
  } do
    local place = with_triton(TWO_MODULES, source, { ["n.py"] = OTHER })
    shell(place, [[echo 'int cuDeviceGetCount(int *count) { return 0; }' |
      cc -shared -fPIC -xc - -o libcuda.so.1 -Wl,-soname,libcuda.so.1]])
    local ran = run(place)
    t.all_ok(ran)
    t.equal(count(ran, "imported triton"), 3, source)
  end
end)

t.test("a variable that a module sets before it imports a package reaches that import", function()
  local script = [[benchmark "b" { setup = function() return metric(call("m.py", "mode")) end }]]
  local files = { ["early.py"] = "import os\nos.environ['MODE'] = 'set'" }
  files["m.py"] = "import early\nimport triton\ndef mode(): return triton.mode"
  local place = with_triton(script, "import os; mode = os.environ.get('MODE')", files)
  t.equal(run(place).values, { "set" })
end)

t.test("a run goes on when its template is killed", function()
  local script = [[benchmark "kill" { setup = function() call("m.py", "kill") return {} end }]]
  local files = { ["n.py"] = OTHER }
  files["m.py"] = OTHER .. "\ndef kill(): os.kill(triton.template, 9)"
  t.all_ok(run(with_triton(script .. TWO_MODULES, "import os; template = os.getpid()", files)))
end)

t.test("Triton's autotuner chooses anew for each case", function()
  local script = [[benchmark "b" { axes = { n = { 1, 2 } }, setup = function(p)
    return metric(call("m.py", "choose", p.n))
  end }]]
  local place = with_triton(script, "", {
    ["site/triton/runtime/autotuner.py"] = "class Autotuner:\n def __init__(self): self.cache = {}",
    ["m.py"] = "from triton.runtime.autotuner import Autotuner\nkernel = Autotuner()\n"
      .. "def choose(n): return kernel.cache.setdefault((), n)",
  })
  t.equal(run(place).values, { 1, 2 })
end)

t.test("Python's packages get their own cuBLASLt, whatever else has used one", function()
  local script = [[benchmark "b" { axes = { by = { "earlier", "runner", "python" } },
  setup = function(p)
    if p.by == "earlier" then return metric(package.loadlib("./libcublasLt.so.13", "*") and 1) end
    local version = python.module { file = "m.py" }:func "version"
    if p.by == "python" then return metric(version:call()) end
    -- Listing the devices loads cuBLASLt as cublas.gemm does, and needs no card.
    local survey = package.loaded["gpubench.bindings"].survey()
    return metric(table.concat(survey[1].notes, "\n"))
  end }]]
  local place = folder(script, {
    ["site/nvidia/cu13/lib/lt.c"] = "int version(void) { return VERSION; }",
    ["m.py"] = "import ctypes\ndef version(): return ctypes.CDLL('site/libuser.so').ask()",
  })
  shell(place, [[own=$PWD/site/nvidia/cu13/lib; name=libcublasLt.so.13
    cc -shared -fPIC $own/lt.c -DVERSION=1 -o $name -Wl,-soname,$name &&
    cc -shared -fPIC $own/lt.c -DVERSION=2 -o $own/$name -Wl,-soname,$name &&
    echo 'int version(void); int ask(void) { return version(); }' |
    cc -shared -fPIC -xc - -xnone $own/$name -o site/libuser.so -Wl,-rpath,$own]])
  local values = run(place, { program = t.real }).values
  t.equal({ values[1], values[3] }, { 1, 2 })
  t.contains(values[2], "site/nvidia/cu13/lib/libcublasLt.so.13 lacks")
end)

t.test("kernels beside Python are compiled by the usual NVRTC, not by a package's", function()
  local usual = t.command({ t.real, "devices" }).stdout:match "NVRTC [%d.]+: (%S+)/"
  local script = [[benchmark "b" { setup = function()
    call("m.py", "pid")
    return metric(cuda.kernel { source = "__global__ void k() {}", name = "k" } and "compiled")
  end }]]
  local loads = "import ctypes, glob\nfor file in glob.glob('./lib*'): ctypes.CDLL(file)"
  local place = with_triton(script, loads)
  shell(place, [[for n in libnvrtc.so.12 libnvrtc.so.13; do
    echo 'int other;' | cc -shared -fPIC -xc - -o $n -Wl,-soname,$n; done]])
  local env = { CUDA_HOME = "", CUDA_PATH = "", LD_LIBRARY_PATH = assert(usual) }
  t.equal(run(place, { env = env }).values, { "compiled" })
end)

local OUTER = [[for side in 1 2; do mkdir -p $side && cd $side &&
  echo "int core(void) { return $side; }" | cc -shared -fPIC -xc - -o libcore.so &&
  echo 'int core(void); int outer(void) { return core(); }' |
  cc -shared -fPIC -xc - -o libouter.so -L. -lcore -Wl,-rpath,RPATH && cd ..; done]]
local CALL_OUTER = [[local function outer(file)
  return cuda.library { file = file, functions = "int outer(void)" }:func "outer":call() end ]]

for name, rpath in pairs { ["beside it"] = "'$ORIGIN'", ["in a named folder"] = "$PWD" } do
  t.test("each side's library, and each case's, gets the one that it needs " .. name, function()
    local script = [[benchmark "b" { setup = function() return metric(outer "libouter.so") end }]]
    local place = folder(CALL_OUTER .. script)
    shell(place, (OUTER:gsub("RPATH", rpath)))
    t.equal(run(place, { "--kernels=1", "--kernels=2" }).values, { 1, 2 })
    shell(place, "cp 2/libcore.so kept && cp 1/libcore.so 2")
    t.equal(run(place, { "--kernels=1", "--kernels=2", "--resume" }).values, { 1, 1 })
    shell(place, "cp kept 2/libcore.so")
    t.write(place .. "/s.lua", CALL_OUTER .. [[
      benchmark "b" { axes = { sides = { "1", "2", "12" } }, setup = function(p)
        local value
        for side in p.sides:gmatch "." do value = outer(side .. "/libouter.so") end
        return { metrics = { value = value } }
      end }]])
    local values = run(place).values
    t.equal({ values[1], values[2] }, { 1, 2 })
    t.contains(values[3], "a process can have only one libcore.so")
  end)
end

t.test("a source that is linked with each side's library calls that side's", function()
  local script = [[benchmark "b" { setup = function()
    local source = 'extern "C" int outer(); int ask() { return outer(); }'
    local library = cuda.library { source = source, functions = "ask", link = "outer" }
    return metric(library:func "ask":call())
  end }]]
  local place = folder(script)
  shell(place, (OUTER:gsub("RPATH", "'$ORIGIN' -Wl,-soname,libouter.so")))
  t.equal(run(place, { "--kernels=1", "--kernels=2" }).values, { 1, 2 })
end)
