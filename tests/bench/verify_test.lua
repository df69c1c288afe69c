-- make bench-verify: what verifying costs, and whether it ever accuses honest work.
-- ROUNDS (100) is how often each honest case runs, API (cuda) on which back end, and BASE is an
-- earlier gpubench to time the same small cases with.
local figures = require "figures"
local process = require "gpubench.process"
local t = require "testing"
local verdicts = require "verdicts"

local row, median = figures.row, figures.median

local SCALE = [[
local function scale(n, cache, keys)
  local x, y = cuda.alloc("f32", n):fill "random", cuda.alloc("f32", n)
  local kernel = cuda.kernel { name = "k", source = [=[
    __global__ void k(const float *x, float *y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i];
    }]=] }
  return {
    run = kernel:bind { threads = n, args = { x, y, n } },
    inputs = keys and { x } or nil,
    outputs = keys and { y } or nil,
    cache = cache,
    check = function() expect(y, x) end,
  }
end
]]

t.gpu_test("the time with and without the keys", function()
  local cases = t.all_ok(t.run(t.real, SCALE .. [[
    benchmark "b" {
      axes = { cache = { "cold", "warm" }, count = { 1e4, 1e6, 4e6, 64e6 }, round = range(1, 5),
        verified = { false, true } },
      setup = function(p) return scale(p.count, p.cache, p.verified) end,
    }]]))
  local times, order = {}, {}
  for _, case in ipairs(cases) do
    local name = ("%s copy of %d floats"):format(case.params.cache, case.params.count)
    if not times[name] then
      times[name], order[#order + 1] = { [false] = {}, [true] = {} }, name
    end
    table.insert(times[name][case.params.verified], 1e6 * case.time.estimate_s)
  end
  for _, name in ipairs(order) do
    local without, with = median(times[name][false]), median(times[name][true])
    local title = ("%s, %.2f us, %.2f verified: apart"):format(name, without, with)
    row(title, math.abs(with - without), "us", math.max(0.15, 0.005 * without))
  end
end)

t.gpu_test("1,000 small cases without the keys", function()
  local folder = t.folder {
    ["s.lua"] = SCALE .. [[benchmark "b" { axes = { i = range(1, 1000) },
      setup = function(p) return scale(1e5 + p.i, p.i % 2 == 0 and "warm" or "cold") end }]],
  }
  local function seconds(program)
    local began = process.now()
    t.equal(t.command({ program, "run", "s.lua", cwd = folder }).status, 0)
    return process.now() - began
  end
  local base = os.getenv "BASE" and seconds(os.getenv "BASE")
  row("1,000 small cases", seconds(t.real), "s", base and 1.15 * base)
  if base then row("  BASE", base, "s") end
end)

t.test("honest cases, again and again", function()
  local rounds, api = {}, os.getenv "API" or "cuda"
  for i = 1, tonumber(os.getenv "ROUNDS") or 100 do
    rounds[i] = i
  end
  local more = { "--filter", "*honest/api=" .. api .. "*", "--max-time", "0.05", "--axis" }
  more[#more + 1] = "round=" .. table.concat(rounds, ",")
  local ran = t.run(t.real, verdicts.SCRIPT, more)
  if ran.status == 3 then t.skip(ran.cases[1].message) end
  row("honest cases that passed", select(2, verdicts.judge(ran)), "", #ran.cases, true)
end)
