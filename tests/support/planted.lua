-- A batch of 200 cases on a card, with faults planted in some of them.
local t = require "testing"

local planted = {}

planted.KERNELS = [[
__global__ void scale(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}
__global__ void stray(size_t address) { *(volatile int *)address = 1; }
__global__ void trap() { __trap(); }
__global__ void spin(long long cycles) {
  for (long long began = clock64(); clock64() - began < cycles;) {}
}]]

-- The endless kernel ends by itself after about 30 s, in case nothing else ends it.
local MIXED = [[
local function launch(name, ...)
  return { run = cuda.kernel { file = "k.cu", name = name }:bind { threads = 1, args = { ... } } }
end
local FAULTS = {
  illegal = function() return launch("stray", 8) end,
  trap = function() return launch "trap" end,
  endless = function() return launch("spin", 6e10) end,
  compile = function() cuda.kernel { source = "__global__ void k() { oops }", name = "k" } end,
  oversize = function() cuda.alloc("u8", 2 * cuda.device().memory) end,
}
benchmark "b" { axes = { k = range(1, 200) }, timeout = 10, setup = function(p)
  local fault = FAULTS[require("planted")[p.k] ]
  if fault then return fault() end
  local n = 4000000 + 20000 * p.k
  local x, y = cuda.alloc("f32", n):fill(p.k), cuda.alloc("f32", n)
  return {
    run = cuda.kernel { file = "k.cu", name = "scale" }:bind { threads = n, args = { x, y, n } },
    check = function() expect(y, 2 * p.k) end,
  }
end }]]

planted.FAULTS = {
  [1] = "compile",
  [20] = "illegal",
  [21] = "illegal",
  [45] = "oversize",
  [70] = "endless",
  [95] = "trap",
  [96] = "compile",
  [130] = "oversize",
  [160] = "endless",
  [200] = "illegal",
}

-- `faults` maps the number of a case to its kind of fault.
function planted.run(faults)
  local entries = {}
  for k, fault in pairs(faults) do
    entries[#entries + 1] = ("[%d] = %q"):format(k, fault)
  end
  local listed = "return {" .. table.concat(entries, ",") .. "}"
  local files = { ["k.cu"] = planted.KERNELS, ["planted.lua"] = listed }
  return t.run(t.real, MIXED, { "--max-time", 0.05, files = files })
end

return planted
