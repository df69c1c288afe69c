-- --sanitize with the real compute-sanitizer, on a card.
local need = require "need"
local t = require "testing"

local KERNELS = [[
__global__ void right(const float *x, float *y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void race(const float *x, float *y) {
    __shared__ volatile float s[64];
    s[threadIdx.x] = s[threadIdx.x + 32] = x[threadIdx.x];
    __syncthreads();
    for (int step = 16; step; step /= 2) s[threadIdx.x] += s[threadIdx.x + step];
    y[threadIdx.x] = s[threadIdx.x];
}
__global__ void overread(const float *x, float *y) {
    y[threadIdx.x] = x[threadIdx.x + 128] == 7; // no guard holds a 7, so only the tool sees it
}
]]

local SCRIPT = [[benchmark "b" { axes = { k = { "overread", "race", "right" } }, setup = function(p)
  local x, y = cuda.alloc("f32", 128):fill "random", cuda.alloc("f32", 128)
  local kernel = cuda.kernel { file = "k.cu", name = p.k }
  return { run = kernel:bind { grid = 1, block = 32, args = { x, y } } }
end }]]

t.gpu_test("a stray read and a race fail with their lines, and the right kernel passes", function()
  need.sanitizer()
  local ran = t.run(t.real, SCRIPT, { "--sanitize", files = { ["k.cu"] = KERNELS } })
  local said = ran.stdout .. ran.stderr
  for kind, parts in pairs {
    overread = { "memcheck found", "Invalid __global__ read", "k.cu:10" },
    race = { "racecheck found", "Race reported", "k.cu:6" },
  } do
    local case = assert(ran.cases["s/b/k=" .. kind], said)
    t.equal({ case.status, case.time, case.sanitized }, { "failed" }, said)
    for _, part in ipairs(parts) do
      t.contains(case.message, part)
    end
  end
  local right = ran.cases["s/b/k=right"]
  t.equal({ right.status, right.sanitized, right.time.gated }, { "ok", true, true }, said)
end)

t.gpu_test("a Python kernel that reads past its buffer fails, and its twin passes", function()
  need.packages("python3", "cupy")
  need.sanitizer()
  local module = [[
import cupy
code = 'extern "C" __global__ void peek(float *y, int at) { if (y[at] == 7) y[0] = 1; }'
peek = cupy.RawKernel(code, "peek", options=("-lineinfo",))
def touch(y, at): peek((1,), (1,), (y, cupy.int32(at)))
]]
  local script = [[benchmark "b" { axes = { at = { 128, 127 } }, setup = function(p)
    local touch = python.module { file = "m.py", arrays = "cupy" }:func "touch"
    return { run = touch:bind { args = { cuda.alloc("f32", 128):fill(0), p.at } } }
  end }]]
  local ran = t.run(t.real, script, { "--sanitize", "--trust", files = { ["m.py"] = module } })
  local said = ran.stdout .. ran.stderr
  t.contains(assert(ran.cases["s/b/at=128"], said).message, "memcheck found", said)
  t.equal(ran.cases["s/b/at=127"].sanitized, true, said)
end)
