-- Python in a worker behaves as it does by itself, and results say what it was.
local isolated = require "isolated"
local json = require "gpubench.json"
local t = require "testing"

local folder, run = isolated.folder, isolated.run

local function calling(file, name)
  return ('benchmark "b" { setup = function() return metric(call(%q, %q)) end }'):format(file, name)
end

t.test("a pool works with each start method, for a file with imports and for a source", function()
  local source = [[import multiprocessing, helper
def square(x): return x * x + helper.ONE
def total(start):
    with multiprocessing.get_context(start).Pool(1) as pool: return sum(pool.map(square, [2, 3]))
]]
  local script = ([[benchmark "b" {
    axes = { how = { { key = "file", start = { "fork", "spawn", "forkserver" } },
      { key = "source", start = "spawn" } } }, setup = function(p)
      local module = python.module { [p.key] = p.key == "file" and "m.py" or %q }
      return metric(module:func "total":call { args = { p.start } })
    end }]]):format(source)
  local ran = run(folder(script, { ["m.py"] = source, ["helper.py"] = "ONE = 1" }))
  t.equal(ran.values, { 15, 15, 15, 15 })
end)

t.test("terminate() ends a program and a forked process", function()
  local source = [[import multiprocessing, signal, subprocess, time
def endings():
    program = subprocess.Popen(["sleep", "600"])
    fork = multiprocessing.get_context("fork").Process(target=time.sleep, args=[600])
    fork.start(); program.terminate(); fork.terminate(); fork.join()
    return f"{program.wait()} {fork.exitcode} {signal.getsignal(signal.SIGTERM) == signal.SIG_DFL}"
]]
  t.equal(run(folder(calling("m.py", "endings"), { ["m.py"] = source })).values, { "-15 -15 True" })
end)

t.test("a crash is a crash while a forked process lives on", function()
  local source = "import os, time\ndef crash():\n  if os.fork(): os.abort()\n  time.sleep(99)"
  local ran = run(folder(calling("m.py", "crash"), { ["m.py"] = source }))
  t.equal(ran.cases[1].status, "crashed")
end)

t.test("a folder without an __init__.py is a package, however it is reached", function()
  local files = {
    ["ops/util.py"] = "VALUE = 7",
    ["ops/other.py"] = "VALUE = 7",
    ["ops/relative.py"] = "from .util import VALUE",
    ["ops/deep/relative.py"] = "from ..util import VALUE",
    ["ops/absolute.py"] = "from ops.util import VALUE",
    ["computed.py"] = "import importlib\nVALUE = importlib.import_module('ops' + '.util').VALUE",
    ["mixed.py"] = "import ops.util\nVALUE = __import__('ops.ot' + 'her').other.VALUE",
  }
  local script = [[benchmark "b" { axes = { file = { "ops/relative.py", "ops/deep/relative.py",
    "ops/absolute.py", "computed.py", "mixed.py" } }, setup = function(p)
    return metric(call(p.file, "VALUE.__int__"))
  end }]]
  t.equal(run(folder(script, files)).values, { 7, 7, 7, 7, 7 })
end)

t.test("--resume measures again after a change to a data file, and only then", function()
  local source = [[import ctypes, functools, os
libc = ctypes.CDLL(None)
@functools.cache
def opened(): return open("da" + "ta1").read()
def native(path):
    text = ctypes.create_string_buffer(9)
    libc.read(libc.open(path.encode(), 0), text, 8)
    return text.value.decode()
def named(): return native("data.2")
def optional():
    try: return open("da" + "ta4").read()
    except OSError: return "a"
def logs():
    with open("log.txt", "a") as log: log.write("more")
    return open("log.txt").read()[:0] + "a"
]]
  local script = [[benchmark "b" { axes = { n = { 1, 2 } }, setup = function()
    local text = call("m.py", "opened") .. call("m.py", "named") .. call("m.py", "native", "data3")
    print "measured"
    return metric(text .. call("m.py", "optional") .. call("m.py", "logs"))
  end }]]
  local place = folder(script, { ["m.py"] = source, data1 = "a", ["data.2"] = "a", data3 = "a" })
  t.equal(run(place).values, { "aaaaa", "aaaaa" })
  t.equal(isolated.count(run(place, { "--resume" }), "measured"), 0)
  for i, name in ipairs { "data1", "data.2", "data3", "data4" } do
    t.write(place .. "/" .. name, "b")
    local want = ("b"):rep(i) .. ("a"):rep(5 - i)
    t.equal(run(place, { "--resume" }).values, { want, want }, name)
  end
end)

t.test("results have the versions and the precision, and a change in them is named", function()
  local script = [[benchmark "b" { setup = function()
    local seconds = call("m.py", "seconds")
    return { clock = "manual", run = function() return seconds end }
  end }]]
  local source = "import triton\ndef seconds(): return float(triton.__version__)"
  local place = folder(script, { ["m.py"] = source, ["site/triton/x"] = "", ["nights/x"] = "" })
  local nights = {}
  for version, precision in ipairs { "ieee", "tf32" } do
    t.write(place .. "/site/triton/__init__.py", ("__version__ = '%d'"):format(version))
    local env = { TRITON_F32_DEFAULT = precision, PYTHONDONTWRITEBYTECODE = "1" }
    nights[version] = run(place, { env = env }).results
  end
  assert(nights[1].cases[1].versions.python:find "^3%.%d+")
  for day = 1, 20 do
    local night = nights[day <= 10 and 1 or 2]
    night.machine.started = ("2026-01-%02dT00:00:00Z"):format(day)
    t.write(("%s/nights/%d.json"):format(place, day), json.encode(night))
  end
  local compared = t.command { t.real, "compare", "nights/1.json", "nights/20.json", cwd = place }
  t.contains(compared.stdout, "The triton version differs: 1, then 2")
  t.contains(compared.stdout, "The f32 precision of triton_dot differs: ieee, then tf32")
  local history = t.command { t.real, "history", "nights", cwd = place }
  local said = history.stdout:gsub("%s+", " ")
  t.contains(said, "version 1 → 2, f32 precision of triton_dot ieee → tf32")
end)

t.test("a template asks PyTorch not to start CUDA, and a case finds no trace of that", function()
  local read = "os.environ.get('PYTORCH_NVML_BASED_CUDA_CHECK')"
  local place = folder(calling("m.py", "both"), {
    ["site/triton/__init__.py"] = "import os\nAT_IMPORT = " .. read,
    ["m.py"] = ("import triton, os\ndef both(): return f\"{triton.AT_IMPORT} {%s}\""):format(read),
  })
  t.equal(run(place).values, { "1 None" })
end)

t.torch_test("PyTorch imports beside NVRTC, and its precision is each case's own", function(python)
  local script = [[benchmark "b" { axes = { k = { "plain", "rival", "call", "again", "late" } },
    setup = function(p)
      cuda.kernel { source = "__global__ void k() {}", name = "k" }
      local file = (p.k == "rival" or p.k == "late") and p.k .. ".py" or "plain.py"
      if p.k == "call" then call(file, "torch.set_float32_matmul_precision", "high") end
      return metric(call(file, "torch.get_float32_matmul_precision"))
    end }]]
  local ran = run(folder(script, {
    ["plain.py"] = "import torch",
    ["rival.py"] = "import torch\ntorch.set_float32_matmul_precision('high')",
    ["late.py"] = "torch = __import__('tor' + 'ch')",
  }), { python = python, env = { TORCH_ALLOW_TF32_CUBLAS_OVERRIDE = "1" } })
  t.equal(ran.values, { "highest", "high", "high", "highest", "highest" })
  local first, rival = ran.cases[1], ran.cases[2]
  t.equal(first.fp32_precision.torch_matmul, "ieee")
  t.equal(rival.fp32_precision.torch_matmul, "tf32")
  assert(first.versions.torch:find "^%d")
end)

t.torch_test("torch.compile makes each shape of a sweep its own code", function(python)
  local source = [[import torch
made = []
def backend(graph, inputs):
    made.append(" ".join(str(getattr(x, "shape", "generic")) for x in inputs))
    return graph.forward
compiled = torch.compile(lambda x: x + 1, backend=backend)
print('imported')
def code_for(n):
    made.clear()
    compiled(torch.zeros(n))
    return "".join(made)
]]
  local script = [[benchmark "b" { axes = { n = range(2, 11) }, setup = function(p)
    return metric(call("m.py", "code_for", p.n))
  end }]]
  local ran = run(folder(script, { ["m.py"] = source }), { python = python })
  for i = 1, 10 do
    t.equal(ran.values[i], ("torch.Size([%d])"):format(i + 1))
  end
  t.equal({ isolated.count(ran, "imported"), ran.stderr:match "Exception ignored.*" }, { 1 })
end)

t.torch_test("a worker ends without waiting for torch.compile's idle compilers", function(python)
  local source = [[import signal
from torch._inductor import async_compile, config
config.compile_threads = 2
def stall():
    async_compile.AsyncCompile.process_pool().process.send_signal(signal.SIGSTOP)
    return 1
]]
  local script = [[benchmark "b" { setup = function() return metric(call("m.py", "stall")) end }]]
  local ran = run(folder(script, { ["m.py"] = source }), { python = python })
  t.equal(ran.values, { 1 })
  t.equal(ran.stderr:match "did not end cleanly" or ran.stderr:match "Pool.*", nil)
end)
