-- Python's forked workers with the real driver, NVML, CUPTI and packages. One run serves all the
-- tests, since its imports take most of the time.
local limited = require "limited"
local need = require "need"
local t = require "testing"

-- A package is in sys.modules before the module's first line only if a template imported it.
local HEAD = [[import os, sys
WAS_READY = NAME in sys.modules and IMPORTER != os.getpid()
def was_ready(): return str(WAS_READY)
def loaded(stem):
    with open("/proc/self/maps") as maps:
        return " ".join(sorted({line.split()[-1] for line in maps if stem in line}))
]]

-- Notes which process first imports each package.
local SITE = [[import builtins, os, sys
builtins.IMPORTERS = {}
class Watch:
    def find_spec(self, name, path=None, target=None):
        if sys._getframe(1).f_code.co_name == "_find_spec": IMPORTERS[name] = os.getpid()
sys.meta_path.insert(0, Watch())
]]

local TORCH = [[import torch
def run(a, b): return a @ b
def error(a, b): return float((run(a, b) - a.double() @ b.double()).abs().max())
]]

local MODULES = {
  torch = TORCH,
  tf32 = TORCH .. "torch.set_float32_matmul_precision('high')",
  triton = [[import torch, triton, triton.language as tl
@triton.autotune([triton.Config({}, num_warps=4)], key=[])
@triton.jit
def twice(x, y): tl.store(y + tl.arange(0, 256), 2 * tl.load(x + tl.arange(0, 256)))
def run(a, b): twice[(1,)](a, b)
def error(a, b): run(a, b); return float((b[0] - 2 * a[0]).abs().max())
]],
  cupy = [[import cupy
def run(a, b): return a @ b
def error(a, b): return float(abs(run(a, b) - a.astype("d") @ b.astype("d")).max())
]],
  jax = [[import jax, numpy
run = jax.jit(lambda a, b: a + b)
def error(a, b): return float(abs(numpy.array(run(a, b)) - (numpy.array(a) + numpy.array(b))).max())
]],
}

local SCRIPT = [[
local N = 256
local function matrix() return cuda.alloc("f32", N * N):fill "normal":reshape(N, N) end
local function by_cublas()
  local gemm = { a = matrix(), b = matrix(), c = matrix(), m = N, n = N, k = N }
  return { run = function() cublas.gemm(gemm) end }
end
local function by_python(file, arrays, with_cublas)
  local beside = with_cublas and by_cublas()
  local module = python.module { file = file, arrays = arrays }
  if beside then beside.run() end
  local function call(name, ...) return module:func(name):call { args = { ... } } end
  local a, b = matrix(), matrix()
  cuda.kernel { source = "__global__ void k() {}", name = "k" }:bind { grid = 1 }
  local metrics = { error = call("error", a, b), was_ready = call "was_ready" }
  return { run = module:func "run":bind { args = { a, b } }, metrics = function()
    for _, stem in ipairs { "libcublasLt", "libcupti", "libnvrtc." } do
      print(file, call("loaded", stem))
    end
    return metrics
  end }
end
benchmark "cublas" { setup = by_cublas }
benchmark "before" { setup = function() return by_python("by_torch.py", "torch") end }
benchmark "tf32" { setup = function() return by_python("by_tf32.py", "torch") end }
benchmark "after" { setup = function() return by_python("by_torch.py", "torch", true) end }
benchmark "crash" { setup = function()
  python.module { file = "by_torch.py", arrays = "torch" }:func "os.abort":call()
end }
benchmark "revived" { setup = function() return by_python("by_torch.py", "torch") end }
benchmark "triton" { setup = function() return by_python("by_triton.py", "torch") end }
benchmark "cupy" { setup = function() return by_python("by_cupy.py", "cupy", true) end }
benchmark "jax" { setup = function() return by_python("by_jax.py", "jax") end }
benchmark "last" { setup = by_cublas }]]

local ran

local function run_once()
  local files = { ["s.lua"] = SCRIPT, ["site/sitecustomize.py"] = SITE }
  for name, text in pairs(MODULES) do
    local package = ("%q"):format(name == "tf32" and "torch" or name)
    local head = HEAD:gsub("NAME", package):gsub("IMPORTER", "IMPORTERS[" .. package .. "]")
    files["by_" .. name .. ".py"] = head .. text
  end
  local env = { TORCH_ALLOW_TF32_CUBLAS_OVERRIDE = "1", PYTHONPATH = "site" }
  ran = limited(300, files, { "--max-time=0.05", env = env })
  if os.getenv "VERBOSE" or ran.status ~= 1 then print(ran.said) end
end

-- Gives a case that is ok, or skips for want of its packages.
local function case_of(name, ...)
  need.packages("python3", ...)
  if not ran then run_once() end
  local case = assert(ran.cases["s/" .. name], "the run did not get as far as " .. name)
  t.equal(case.status, "ok", case.message)
  return case
end

t.gpu_test("TF32 is its own module's alone, whatever the environment asks for", function()
  for name, precision in pairs { before = "ieee", tf32 = "tf32", after = "ieee" } do
    local case = case_of(name, "torch")
    t.equal(case.fp32_precision.torch_matmul, precision, name)
    t.equal(case.metrics.error > 1e-3, precision == "tf32", name .. " " .. case.metrics.error)
  end
end)

for name, packages in pairs {
  before = { "torch" },
  revived = { "torch" },
  triton = { "torch", "triton" },
  cupy = { "cupy" },
  jax = { "jax" },
} do
  t.gpu_test(name .. ": a fork of a template computes rightly and is timed", function()
    local case = case_of(name, table.unpack(packages))
    t.equal(case.metrics.was_ready, "True", "a template had imported the package")
    assert(case.metrics.error < 1e-3 and case.time and case.versions[packages[#packages]])
    t.equal(case.telemetry ~= nil, case_of("cublas").telemetry ~= nil, "NVML answers")
  end)
end

t.gpu_test("a lane's idle workers are not taken for strangers on the card", function()
  need.card_to_itself()
  local function has_stranger(name)
    return table.concat(case_of(name, "torch").warnings):find "another process" ~= nil
  end
  for _, name in ipairs { "cublas", "after", "last" } do
    t.equal(has_stranger(name), false, name)
  end
end)
