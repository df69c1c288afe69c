-- make bench-verify: what verifying costs, and whether it ever errs.
-- ROUNDS (100) is how often each cheat and honest case runs, API (cuda) on which back end, and BASE
-- is an earlier gpubench to time the same small cases with.
local figures = require "figures"
local process = require "gpubench.process"
local t = require "testing"
local verdicts = require "verdicts"

local row, median = figures.row, figures.median

-- `how` is "check", "keys" or "reference". It copies n floats, or multiplies them by `factor`.
local SCALE = [[
local function scale(n, cache, how, factor)
  local x, y = cuda.alloc("f32", n):fill "random", cuda.alloc("f32", n)
  local kernel = cuda.kernel { name = "k", source = [=[
    __global__ void k(const float *x, float *y, float factor, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = factor * x[i];
    }]=] }
  return {
    run = kernel:bind { threads = n, args = { x, y, factor or 1, n } },
    inputs = how ~= "check" and { x } or nil,
    outputs = how ~= "check" and { y } or nil,
    cache = cache,
    check = how ~= "reference" and function() expect(y, x) end or nil,
  }
end
]]

t.gpu_test("the time with and without verifying", function()
  local cases = t.all_ok(t.run(t.real, SCALE .. [[
    for round = 1, 5 do
      local axes = { cache = { "cold", "warm" }, count = { 1e4, 1e6, 4e6, 64e6 } }
      benchmark("check " .. round) {
        axes = axes, setup = function(p) return scale(p.count, p.cache, "check") end }
      axes.by = { "rival", "reference" }
      benchmark("reference " .. round) { axes = axes, reference = { by = "reference" },
        setup = function(p) return scale(p.count, p.cache, "reference") end }
    end]], { "--filter", "*/check*", "--filter", "*by=rival*" }))
  local times, order = {}, {}
  for _, case in ipairs(cases) do
    local name = ("%s copy of %d floats"):format(case.params.cache, case.params.count)
    if not times[name] then
      times[name], order[#order + 1] = { [false] = {}, [true] = {} }, name
    end
    table.insert(times[name][case.verified or false], 1e6 * case.time.estimate_s)
  end
  for _, name in ipairs(order) do
    local without, with = median(times[name][false]), median(times[name][true])
    local title = ("%s, %.2f us, %.2f verified: apart"):format(name, without, with)
    row(title, math.abs(with - without), "us", math.max(0.15, 0.005 * without))
  end
end)

-- The rival differs from its reference in the last bits, so that no comparison is spared any work.
t.gpu_test("1 GiB of outputs", function()
  local folder = t.folder {
    ["s.lua"] = SCALE .. [[
      benchmark "alone" { axes = { i = range(1, 4) }, setup = function()
        return { run = scale(1 << 28).run }
      end }
      benchmark "verified" { axes = { i = range(0, 4) }, reference = { i = 0 }, setup = function(p)
        return scale(1 << 28, "cold", "reference", 1 + p.i * 1e-7)
      end }]],
  }
  local function seconds(filter)
    local began = process.now()
    local ran = t.command { t.real, "run", "s.lua", "--filter", filter, cwd = folder }
    t.equal(ran.status, 0, ran.stdout)
    return (process.now() - began) / 4
  end
  seconds "*verified/i=1"
  local added = seconds "*verified/i=[1-4]" - seconds "*alone*"
  row("added to each case by its reference", added, "s", 1)
end)

t.gpu_test("1,000 small cases without the keys", function()
  local folder = t.folder {
    ["s.lua"] = SCALE .. [[benchmark "b" { axes = { i = range(1, 1000) }, setup = function(p)
      return scale(1e5 + p.i, p.i % 2 == 0 and "warm" or "cold", "check")
    end }]],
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

t.test("cheats and honest cases, again and again", function()
  local rounds, api = {}, os.getenv "API" or "cuda"
  if api == "cuda" then t.need_card() end
  for i = 1, tonumber(os.getenv "ROUNDS") or 100 do
    rounds[i] = i
  end
  local more = { "--filter", "*/api=" .. api .. "*", "--max-time", "0.05", "--axis" }
  more[#more + 1] = "round=" .. table.concat(rounds, ",")
  local ran = t.run(t.real, verdicts.SCRIPT, more)
  local caught, passed = verdicts.judge(ran)
  row(("cheats that were caught, in %d rounds"):format(#rounds), caught, "")
  row("honest cases that passed", passed, "", #ran.cases - caught, true)
end)
