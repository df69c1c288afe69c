-- make bench: one spin launched by the runner, a library and Python, beside do_bench and CUPTI's
-- kernel times. The peers come last, as a profiler changes the process for good.
local foreign_runs = require "foreign_runs"
local row = require("figures").row
local t = require "testing"

local SCRIPT = [[
benchmark "spin" {
  axes = {
    by = { "runner", "library", "python" }, us = { 1, 10, 100 }, cache = { "cold", "warm" },
  },
  setup = function(p)
    local run = p.by == "runner" and spin(p.us) or p.by == "library" and by_library("current", p.us)
    return { run = run or func "current":bind { args = { p.us } }, cache = p.cache }
  end,
}
local function add(name, i)
  local x, y = cuda.alloc("f32", 1000 * i):fill "random", cuda.alloc("f32", 1000 * i)
  return func(name, "torch"):bind { args = { x, y } }
end
benchmark "small" {
  axes = { i = range(0, 101) },
  setup = function(p)
    local began = func "now":call()
    return { run = add("add", p.i + 1), cache = "warm", metrics = { began = began } }
  end,
}
benchmark "small_peer" {
  axes = { i = range(0, 10) },
  setup = function(p)
    local call = add("do_bench_of_add", 10 * p.i + 1)
    call()
    return { metrics = { seconds = call:result() } }
  end,
}
benchmark "peer" {
  axes = { by = { "do_bench", "cupti" }, us = { 1, 10, 100 } },
  setup = function(p)
    return { metrics = { seconds = func("by_" .. p.by):call { args = { p.us } } } }
  end,
}]]

t.gpu_test("foreign code", function()
  foreign_runs.need_packages()
  local cases = t.all_ok(foreign_runs.run(SCRIPT))
  local function worst(reading)
    local found = 0
    for _, cache in ipairs { "cold", "warm" } do
      for _, us in ipairs { 1, 10, 100 } do
        local tail = ("/cache=%s/us=%d"):format(cache, us)
        local own = cases["s/spin/by=runner" .. tail].time.estimate_s
        found = math.max(found, math.abs(reading(tail, us) - own))
      end
    end
    return found * 1e6
  end
  for _, by in ipairs { "library", "python" } do
    local apart = worst(function(tail) return cases["s/spin/by=" .. by .. tail].time.estimate_s end)
    row(("spins by %s, from the runner's own at worst"):format(by), apart, "us", 0.25)
  end
  for _, by in ipairs { "do_bench", "cupti" } do
    local id = "s/peer/by=" .. by .. "/us="
    row("  " .. by, worst(function(_, us) return cases[id .. us].metrics.seconds end), "us")
  end
  local ours = cases["s/small/i=101"].metrics.began - cases["s/small/i=1"].metrics.began
  local theirs = 0
  for i = 1, 10 do
    theirs = theirs + 10 * cases["s/small_peer/i=" .. i].metrics.seconds
  end
  row("100 small warm cases of PyTorch", ours, "s", theirs / 3)
  row("  do_bench, from ten cases", theirs, "s")
end)
