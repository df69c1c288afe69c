-- Timing foreign code, on the simulated card: a launch costs 0.5 us there, and the timer 2.2 us.
local awkward = require "awkward"
local t = require "testing"

local PRELUDE = awkward.PRELUDE
  .. [[
local function foreign(...) return cuda.sim_foreign():bind { args = { ... } } end
local function each_way(ways, make)
  benchmark "b" { axes = { way = ways }, setup = function(p) return make(p.way) end }
end
]]

local MACHINES = {
  { name = "with CUPTI", traces = true },
  { name = "where CUPTI refuses", env = { SIM_CUPTI = "refuses" } },
  { name = "where another profiler takes the records", env = { SIM_CUPTI = "silent" } },
  { name = "where it left a clock of cycles", env = { SIM_CUPTI = "cycles" }, traces = true },
  { name = "where CUPTI's first times are astray", env = { SIM_CUPTI = "jumps" } },
  { name = "on an old driver", env = { SIM_OLD_DRIVER = "1" }, traces = true },
}
local BARE = { SIM_CUPTI = "refuses", SIM_OLD_DRIVER = "1" }

local function measure(script, env, ...)
  return t.run(t.sim, PRELUDE .. script, { "--max-time", "0.1", env = env, ... })
end

local function warnings(case) return table.concat(case.warnings, "\n") end

local function on_host(case, least_micros)
  t.equal({ case.clock, case.time.gated, case.time.single_calls }, { "host", false, true }, case.id)
  assert(case.time.min_s * 1e6 >= least_micros, case.id .. " reads " .. case.time.min_s)
end

-- The simulated card waits in no time, so the host's clock shows only that it took the readings.
local function strayed(case, machine)
  on_host(case, 0)
  t.contains(warnings(case), "not forked from cuda.current_stream() and joined to it", case.id)
  if machine.traces then
    t.contains(warnings(case), "the kernel foreign runs on a stream", case.id)
    t.near(case.time.busy_s * 1e6, 200.5, 0.6, case.id)
  else
    t.equal(case.time.busy_s, nil)
    t.contains(warnings(case), "the device's busy time is unknown")
  end
end

for _, machine in ipairs(MACHINES) do
  t.test("ordered streams are timed like the runner's own, " .. machine.name, function()
    local script = [[
      each_way({ "current", "legacy", "per_thread", "blocking", "joined" }, function(way)
        cuda.sim { noise = 0.05 }
        return { run = foreign(way, 10), reset = foreign("hidden", 30) }
      end)]]
    for _, case in ipairs(t.all_ok(measure(script, machine.env))) do
      t.equal({ case.clock, case.time.gated }, { "gpu", true }, case.id .. warnings(case))
      t.near(case.time.estimate_s * 1e6, 10.5, 0.06, case.id)
      t.near(case.time.offset_s * 1e6, 2.2, 0.06, case.id)
      t.equal(#case.warnings, machine.traces and 0 or 1, warnings(case))
      if not machine.traces then t.contains(warnings(case), "could go unnoticed") end
    end
  end)

  t.test("hidden work moves the case to the host's clock, " .. machine.name, function()
    local script = [[
      each_way({ "hidden", "fresh", "unjoined", "unforked" }, function(way)
        local work, beside = foreign(way, 200), spin(0)
        return { run = function() work(); beside() end }
      end)
      case("later", function() return { run = foreign("hidden", 200, 20) } end)
      case("sometimes", function() return { run = foreign("hidden", 200, 0, 2) } end)
      case("foreign_later", function()
        local work, own, calls = foreign("hidden", 200), spin(200), 0
        return { run = function() calls = calls + 1; (calls > 5 and work or own)() end }
      end)]]
    for _, case in ipairs(t.all_ok(measure(script, machine.env))) do
      strayed(case, machine)
    end
  end)

  t.test("no work fails, " .. machine.name, function()
    local ran =
      measure([[case("b", function() return { run = foreign "nothing" } end)]], machine.env)
    t.equal(ran.cases[1].status, "failed")
    t.contains(ran.cases[1].message, "gave the device no work")
  end)

  t.test("work after the call fails, " .. machine.name, function()
    local script = [[case("b", function()
      local late, waits = foreign("late", 200), foreign("waits", 1)
      return { run = function() waits(); late() end }
    end)]]
    local case = measure(script, machine.env).cases[1]
    t.equal(case.status, "failed")
    t.contains(case.message, "ran after run had returned")
  end)
end

t.test("with nothing to show where the work ran, it is timed on the host", function()
  local script = [[case("b", function() return { run = foreign("current", 10) } end)]]
  local case = t.all_ok(measure(script, BARE))[1]
  on_host(case, 0)
  t.contains(warnings(case), "neither CUPTI nor a driver of CUDA 12.5")
end)

t.test("a call that waits gets the host's time and the device's busy time", function()
  local script = [[case("b", function()
    local waits, overlaps = foreign("waits", 60), foreign("hidden", 20)
    return { run = function() overlaps(); waits(); waits() end, per = 2 }
  end)]]
  local case = t.all_ok(measure(script))[1]
  on_host(case, 0)
  t.equal({ case.cache, case.time.offset_s }, { "cold", 0 })
  t.contains(warnings(case), "timed on the host, as cudaStreamSynchronize waits for the device")
  -- The hidden kernel overlaps the first by as much as the host's speed allows.
  assert(case.time.busy_s >= 60.4e-6 and case.time.busy_s <= 70.8e-6, case.time.busy_s)
end)

t.test("the default stream is in the time beside a launch, and in order with it", function()
  local case = t.all_ok(measure [[case("b", function()
    local product, empty = foreign("legacy", 292), spin(0)
    return { run = function() product(); empty() end }
  end)]])[1]
  t.near(case.time.estimate_s * 1e6, 293, 0.01)
end)

t.test("foreign code is called twice before the first gate", function()
  local case = t.all_ok(measure [[case("b", function()
    local run = foreign("current", 1)
    cuda.sim {}
    return { run = run, metrics = function() return { log = cuda.sim_log() } end }
  end)]])[1]
  t.equal(select(2, case.metrics.log:match("^(.-)hold"):gsub("foreign@", "")), 2)
end)

t.test("a kernel's offset is not taken from work that has no kernel", function()
  local case =
    t.all_ok(measure [[case("b", function() return { run = foreign("memset", 5) } end)]])[1]
  t.equal(case.time.offset_s, 0)
  t.contains(warnings(case), "no offset holds")
end)

t.test("a graph holds all the foreign work, or is refused", function()
  local cases = measure([[
    each_way({ "current", "joined", "legacy" }, function(way)
      return { run = cuda.graph(times(10, foreign(way, 10))), per = 10 }
    end)]]).cases
  t.near(cases[1].time.estimate_s * 1e6, 10.5, 0.01)
  t.near(cases[2].time.estimate_s * 1e6, 10.5, 0.01)
  t.contains(cases[3].message, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT")
end)

t.test("the runner's own work is not audited, even after foreign code", function()
  local cases = t.all_ok(measure(
    [[each_way({ "foreign", "own" }, function(way)
      return { run = way == "own" and spin(10) or foreign("current", 10) }
    end)]],
    BARE
  ))
  t.equal({ cases[2].clock, cases[2].warnings }, { "gpu", {} })
  t.near(cases[2].time.estimate_s * 1e6, 10.5, 0.01)
end)
