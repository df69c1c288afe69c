-- Taking samples, on the simulated card: a launch costs 0.5 us there, and the timer 2.2 us.
local awkward = require "awkward"
local t = require "testing"

awkward.declare(t.test, t.sim)

local function measure(script, more) return t.run(t.sim, awkward.PRELUDE .. script, more) end
local function warnings(case) return table.concat(case.warnings, "\n") end

t.test("the offset is found and subtracted, for each kind that has one", function()
  local cases = t.all_ok(measure [[
    benchmark "spin" {
      axes = { us = { 1, 100 }, cache = { "cold", "warm" } },
      setup = function(p)
        cuda.sim { noise = 0.05 }
        return { run = spin(p.us), cache = p.cache }
      end,
    }
    case("graph", function()
      return { run = cuda.graph(times(100, spin(1))), per = 100, items = 3 } end)
    case("memset", function()
      local data = cuda.alloc("u8", 300)
      return { run = function() data:memset(0) end }
    end)
    case("mixed", function()
      local data, launch = cuda.alloc("u8", 300), spin(1)
      return { run = function() data:memset(0); launch() end }
    end)
    case("changing", function()
      local data, launch, calls = cuda.alloc("u8", 300), spin(1), 0
      return { run = function()
        calls = calls + 1
        if calls > 5 then data:memset(0) else launch() end
      end }
    end)]])
  for i = 1, 4 do
    t.near(cases[i].time.estimate_s * 1e6, cases[i].params.us + 0.5, 0.06, cases[i].id)
    t.near(cases[i].time.offset_s, 2.2e-6, 0.06e-6)
    t.equal({ cases[i].time.gated, cases[i].warnings, cases[i].backend }, { true, {}, "cuda" })
  end
  t.near(cases["s/graph"].time.estimate_s, 1.5e-6, 2e-9)
  t.near(cases["s/graph"].rates.items_per_s, 2e6, 3e3)
  t.near(cases["s/memset"].time.estimate_s, 1e-6, 0.06e-6)
  for _, name in ipairs { "s/mixed", "s/changing" } do
    t.equal(cases[name].time.offset_s, 0, name)
    t.contains(warnings(cases[name]), "no offset holds")
  end
end)

t.test("no time is zero or less, however wild the readings", function()
  for _, case in
    ipairs(t.all_ok(measure(
      [[
    benchmark "b" {
      axes = { trial = range(1, 10) },
      setup = function() cuda.sim { noise = 0.8 }; return { run = spin(0) } end,
    }]],
      { "--max-time", "1e-9" }
    )))
  do
    assert(case.time.estimate_s > 0 and case.time.ci95_s[1] > 0 and case.time.min_s > 0)
  end
end)

t.test("warm-up is left out, and drift and noise are warned of", function()
  local cases = t.all_ok(
    measure [[
    case("ramp", function()
      cuda.sim { ramp = 0.3, ramp_calls = 60 }; return { run = spin(500) } end)
    case("slope", function() cuda.sim { slope = 0.001 }; return { run = spin(500) } end)
    case("noisy", function()
      cuda.sim { wander = 0.3, wander_calls = 0.1 }; return { run = spin(5e4) } end)]]
  )
  t.near(cases["s/ramp"].time.estimate_s, 500.5e-6, 3e-6)
  t.equal(cases["s/ramp"].warnings, {})
  t.equal(cases["s/slope"].time.stop, "max-time")
  t.contains(warnings(cases["s/slope"]), "still drifting")
  t.contains(warnings(cases["s/noisy"]), "noisy")
end)

t.test("the 95% interval holds the true value in 90% of trials, under drift", function()
  for _, calls in ipairs { 1, 3 } do
    t.near(require "coverage"(calls, 200), 1, 0.1, calls)
  end
end)

t.test("a 5-second kernel takes four calls", function()
  local case = t.all_ok(measure [[
    case("b", function()
      local launch, calls = spin(5e6), 0
      return {
        run = function() calls = calls + 1; launch() end,
        metrics = function(seconds) return { calls = calls, seconds = seconds } end,
      }
    end)]])[1]
  t.equal(case.metrics.calls, 4)
  t.near(case.metrics.seconds, 5, 1e-5)
end)

t.test("the watchdog frees a launch that blocks behind the gate", function()
  local case = t.all_ok(
    measure(
      'case("b", function() cuda.sim { blocks = 1 }; return { run = spin(10) } end)',
      { "--max-time", "0.01" }
    )
  )[1]
  t.equal(case.time.gated, false)
  t.contains(warnings(case), "did not return while the gate was shut")
end)

t.test("an error behind the gate fails that case alone", function()
  local cases = measure([[
    case("late", function()
      local launch, calls = spin(10, cuda.stream()), 0
      return { run = function() launch(); calls = calls + 1; assert(calls < 9, "worn out") end }
    end)
    case("frees_its_stream", function()
      local stream, launch, calls = cuda.stream(), spin(10), 0
      return { run = function()
        calls = calls + 1
        launch(calls <= 5 and stream or nil)
        if calls == 5 then stream:free() end
      end }
    end)
    case("next", function() return { run = spin(10) } end)]]).cases
  t.contains(cases[1].message, "worn out")
  t.equal({ cases[1].status, cases[1].time, cases[2].status }, { "failed", nil, "ok" })
  t.near(cases[3].time.estimate_s, 10.5e-6, 1e-8)
end)

t.test("the order is reset, run, check once, then reset before every call", function()
  for _, case in
    ipairs(t.all_ok(measure(
      [[
    benchmark "b" {
      axes = { clock = { "gpu", "host", "manual" } },
      setup = function(p)
        local launch, log = spin(1), {}
        local function note(letter) log[#log + 1] = letter end
        return {
          clock = p.clock,
          reset = function() note "r" end,
          run = function() note "R"; launch(); return 1e-3 end,
          check = function() note "c" end,
          metrics = function()
            return { log = table.concat(log):gsub("rR", "."):gsub("%.+$", "...") }
          end,
        }
      end,
    }]],
      { "--max-time", "0.02" }
    )))
  do
    t.equal({ case.metrics.log, case.checked }, { ".c...", true }, case.id)
  end
end)

t.test("the manual clock takes what run returns, and only seconds", function()
  local cases = measure([[
    benchmark "b" {
      axes = { value = { "0.25", "nil", "-1", "0/0", "0" } },
      setup = function(p)
        return { clock = "manual", per = 5, bytes = 10, run = load("return " .. p.value) }
      end,
    }]]).cases
  t.equal({ cases[1].time.estimate_s, cases[1].rates.bytes_per_s }, { 0.05, 200 })
  for i, part in ipairs { "not nil", "not -1", "nan", "the clock read zero" } do
    t.contains(cases[i + 1].message, part)
  end
end)

-- A busy machine can only make this longer.
t.test("--min-time keeps a precise case going", function()
  local script = [[benchmark "b" { setup = function()
    local function now() local file <close> = io.open "/proc/uptime" return file:read "n" end
    local began = now()
    return { clock = "manual", run = function() now() return 1e-6 end,
      metrics = function() return { seconds = now() - began } end }
  end }]]
  local case = t.all_ok(t.run(t.real, script, { "--min-time", "0.3", "--trust" }))[1]
  assert(case.metrics.seconds > 0.28, case.metrics.seconds)
end)

t.test("sensors are recorded and warned of, and are not needed", function()
  local script = [[
    for _, name in ipairs { "calm", "troubled" } do
      case(name, function()
        local launch = spin(1)
        cuda.sim(name == "troubled" and { throttle = 0x25, others = 1 } or { throttle = 1 })
        cuda.sim_await_sensors()
        return { run = launch }
      end)
    end]]
  local calm, troubled = table.unpack(t.all_ok(measure(script)))
  t.equal(calm.telemetry, { sm_clock_hz = 2e9, temperature_c = 40, throttle = {} })
  t.equal(calm.warnings, {})
  t.equal(
    troubled.warnings,
    { "the card was throttled (power cap, temperature)", "another process was using the card" }
  )
  t.equal(
    t.all_ok(measure(script, { "--filter", "*calm", env = { SIM_NO_NVML = "1" } }))[1].telemetry,
    nil
  )
end)

t.test("a case waits out a power cap that earlier work has left, unless it stays", function()
  local passing, lasting = table.unpack(t.all_ok(measure [[
    for i, seconds in ipairs { 0.09, 1000 } do
      case("c" .. i, function()
        local launch = spin(9.5)
        cuda.sim_await_sensors()
        cuda.sim { capped_s = seconds }
        return { run = launch }
      end)
    end]]))
  t.near(passing.time.estimate_s, 10e-6, 0.1e-6)
  assert(lasting.time.estimate_s > 12e-6, lasting.time.estimate_s)
end)

t.test("bandwidth is a share of the peak only for work that stays on the device", function()
  local cases = t.all_ok(measure [[
    case("below", function() return { run = spin(99.5), bytes = 160e6 } end)
    case("above", function() return { run = spin(99.5), bytes = 640e6 } end)
    case("upload", function()
      local to, from = cuda.alloc("u8", MiB), host.alloc("u8", MiB, { pinned = true })
      return { run = function() to:copy_from(from) end, bytes = MiB }
    end)]])
  t.near(cases[1].peak_fraction, 0.5, 1e-3)
  t.equal(cases[1].warnings, {})
  t.contains(warnings(cases[2]), "stayed in a cache")
  t.equal(cases[3].peak_fraction, nil)
  t.equal({ cases[3].crosses_bus, cases[1].crosses_bus }, { true })
end)

t.test("a script may say whether its work crosses the bus", function()
  local cases = measure([[
    case("result_only", function()
      local from, to = cuda.alloc("u8", 4), host.alloc("u8", 4, { pinned = true })
      return { run = function() to:copy_from(from) end, bytes = 4, crosses_bus = false }
    end)
    case("hidden", function() return { run = spin(99.5), bytes = 160e6, crosses_bus = true } end)
    case("word", function() return { run = spin(1), crosses_bus = "no" } end)
    case("idle", function() return { crosses_bus = false } end)]]).cases
  t.equal({ cases[1].crosses_bus, cases[1].peak_fraction > 0 }, { nil, true })
  t.equal({ cases[2].crosses_bus, cases[2].peak_fraction }, { true })
  t.contains(cases[3].message, 'crosses_bus must be true or false, not "no"')
  t.contains(cases[4].message, "crosses_bus is given, but run is nil")
end)

t.test("a script's noise is a fraction, and is recorded", function()
  local cases = measure([[
    case("moves", function() return { run = spin(1), noise = 0.025 } end)
    case("percent", function() return { run = spin(1), noise = 3 } end)
  ]], { "--repeat", "2" }).cases
  t.equal(cases[1].noise, 0.025)
  t.contains(cases[2].message, "noise must be a fraction from 0 to below 1, such as 0.03 for 3%")
end)

t.test("after work on other streams, the next benchmark gets a new worker", function()
  local cases = t.all_ok(measure [[
    local served = 0
    for _, name in ipairs { "before", "streams", "after" } do
      benchmark(name) {
        axes = { i = { 1, 2 } },
        setup = function()
          served = served + 1
          local stream = name == "streams" and cuda.stream() or nil
          return { run = spin(1, stream), metrics = { served = served } }
        end,
      }
    end]])
  for i, served in ipairs { 1, 2, 3, 4, 1, 2 } do
    t.equal(cases[i].metrics.served, served, i)
  end
end)

t.test("on a coarse clock a time is still true, and compare allows for the resolution", function()
  local script = awkward.PRELUDE
    .. [[
    benchmark "b" {
      axes = { us = { 1, 10 }, cache = { "cold", "warm" } },
      setup = function(p) return { run = spin(p.us), cache = p.cache } end,
    }]]
  local until_precise = { "--max-time", "50", env = { SIM_TICK = "2048" } }
  for _, case in ipairs(t.all_ok(t.run(t.sim, script, until_precise))) do
    t.near(case.time.tick_s, 2048e-9, 1e-11)
    t.near(case.time.estimate_s, (case.params.us + 0.5) * 1e-6, 0.15e-6, case.id)
    assert(case.time.ci95_s[2] - case.time.estimate_s >= case.time.resolution_s)
    t.equal(case.warnings, {})
  end
  local records = require "records"
  local function verdict(resolution_s)
    local function run(seconds)
      local case = records.case("b", {}, seconds, { cache = "warm" })
      case.time.resolution_s = resolution_s
      return records.results { case }
    end
    return require("compare").runs(run(2e-6), run(2.6e-6)).cases[1].verdict
  end
  t.equal({ verdict(nil), verdict(0.08e-6), verdict(0.5e-6) }, { "slower", "slower", "unsure" })
end)
