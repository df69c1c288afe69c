-- The regression gate on a real card, which must be quiet.
local json = require "gpubench.json"
local t = require "testing"

local SCRIPT = [[
benchmark "chain" {
  setup = function()
    local x = cuda.alloc("f32", 256):fill(1)
    local chain = cuda.kernel { file = "chain.cu", name = "chain" }
    return { run = chain:bind { threads = 256, args = { x } } }
  end,
}]]

-- Each step waits for the one before, so the time grows with their number.
local function kernel(steps)
  return ([[
__global__ void chain(float *x) {
  float v = x[threadIdx.x];
#pragma unroll 100
  for (int i = 0; i < %d; i++) v = v * 0.5f + 0.25f;
  x[threadIdx.x] = v;
}]]):format(steps)
end

local function gpubench(folder, status, ...)
  local ran = t.command { cwd = folder, t.real, ... }
  t.equal(ran.status, status, ran.stdout .. ran.stderr)
  return ran.stdout
end

local function two_versions()
  return t.folder {
    ["s.lua"] = SCRIPT, ["old/chain.cu"] = kernel(100000), ["new/chain.cu"] = kernel(105000),
  }
end

-- Runs the script into NAME.json. On a throttled card 5% is within the noise.
local function measure(folder, name, ...)
  local ran = t.command { cwd = folder, t.real, "run", "s.lua", "--out", name .. ".json", ... }
  for _, case in ipairs(json.decode(t.read(folder .. "/" .. name .. ".json")).cases) do
    if case.telemetry and #case.telemetry.throttle > 0 then t.skip "the card is throttled" end
  end
  return ran
end

local function assert_slower(folder, ...)
  local row = json.decode(gpubench(folder, 1, "compare", "--format", "json", ...)).cases[1]
  t.equal(row.verdict, "slower")
  t.near(row.ratio, 1.05, 0.01)
  if os.getenv "VERBOSE" then print(("  5%% slower reads as %.4f"):format(row.ratio)) end
end

t.gpu_test("two runs of bundled benchmarks show no regression", function()
  local folder = t.folder()
  for _, name in ipairs { "a.json", "b.json" } do
    gpubench(folder, 0, "run", "event_timing", "graph_launch", "stream", "--max-time", "0.1",
      "--out", name)
  end
  local shown = gpubench(folder, 0, "compare", "a.json", "b.json")
  t.contains(shown, "Geometric mean")
  if os.getenv "VERBOSE" then print(shown) end
end)

t.gpu_test("a kernel made 5% slower is caught", function()
  local folder = two_versions()
  t.equal(measure(folder, "old", "--kernels", "old").status, 0)
  t.equal(measure(folder, "new", "--kernels", "new").status, 0)
  assert_slower(folder, "old.json", "new.json")
  t.contains(gpubench(folder, 0, "compare", "new.json", "old.json"), "1 faster")
end)

t.gpu_test("an A/B run catches it, and passes a kernel against itself", function()
  local folder = two_versions()
  local function against_old(status, kernels)
    local ran = measure(folder, kernels, "--kernels", "old", "--kernels", kernels)
    t.equal(ran.status, status, ran.stdout .. ran.stderr)
    return ran.stdout
  end
  t.contains(against_old(1, "new"), "1 slower")
  assert_slower(folder, "new.json")
  t.contains(against_old(0, "old"), "1 same")
end)
