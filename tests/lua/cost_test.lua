-- What a call costs beyond the device's time, on the simulated card. Its kernels take no real time,
-- so a loop's figures are tested in tests/unit/loop_test.c.
local awkward = require "awkward"
local t = require "testing"

local PRELUDE = awkward.PRELUDE
  .. "local function foreign(...) return cuda.sim_foreign():bind { args = { ... } } end\n"

local function measure(script, ...)
  return t.run(t.sim, PRELUDE .. script, { "--max-time", "0.05", ... })
end

local function warnings(case) return table.concat(case.warnings, "\n") end

-- Foreign code that keeps the host busy for 2 ms, beside a spin of that many microseconds.
local BUSY_HOST = [[
local function busy_host(us)
  local launch = foreign("current", us)
  return function()
    local began = os.clock()
    repeat until os.clock() - began > 2e-3
    launch()
  end
end
]]

t.test("foreign code gets a loop where the host costs over half the device's time", function()
  local cases = t.all_ok(measure(BUSY_HOST .. [[
    case("bound", function() return { run = busy_host(10), per = 2 } end)
    case("long", function() return { run = busy_host(1e8) } end)
    case("own", function() return { run = spin(0) } end)
    case("waits", function() return { run = foreign("waits", 1e6) } end)]], "--trust"))
  local bound = cases["s/bound"]
  t.near(bound.time.estimate_s * 2e6, 10.5, 0.1)
  assert(bound.time.host_s > 0 and bound.loop.calls >= 6)
  assert(bound.loop.ci95_s[1] <= bound.loop.time_s and bound.loop.time_s <= bound.loop.ci95_s[2])
  for _, name in ipairs { "s/long", "s/own" } do
    assert(cases[name].time.host_s > 0, name)
    t.equal(cases[name].loop, nil, name)
  end
  t.equal({ cases["s/waits"].clock, cases["s/waits"].time.host_s }, { "host", nil })
  assert(cases["s/waits"].loop)
end)

t.test("--loop times a loop on each clock but the manual one, and keeps to reset", function()
  local cases = t.all_ok(measure([[
    case("gpu", function() return { run = spin(10) } end)
    case("host", function() return { run = spin(10), clock = "host" } end)
    case("manual", function() return { run = function() return 1 end, clock = "manual" } end)
    case("reset", function()
      local launch, is_fresh = spin(10), false
      return {
        reset = function() is_fresh = true end,
        run = function() assert(is_fresh); is_fresh = false; launch() end,
      }
    end)]], "--loop"))
  assert(cases["s/gpu"].loop.calls > 30 and cases["s/host"].loop)
  t.equal({ cases["s/gpu"].loop.single_calls, cases["s/reset"].loop.single_calls }, { nil, true })
  t.equal(cases["s/manual"].loop, nil)
end)

local RIVALS = [[
  benchmark "b" {
    axes = { by = { "own", "other", "manual" }, waits = { false, true } },
    baseline = { by = "own" },
    setup = function(p)
      if p.by == "manual" then return { run = function() return 1 end, clock = "manual" } end
      return { run = p.by == "other" and p.waits and foreign("waits", 100) or spin(10) }
    end,
  }]]

local function looped(ran)
  local ids = {}
  for _, case in ipairs(t.all_ok(ran)) do
    ids[#ids + 1] = case.loop and case.id:match "by=.*" or nil
  end
  table.sort(ids)
  return ids
end

t.test("a case's rivals get a loop if it has one, in each process and after --resume", function()
  local wanted = { "by=other/waits=true", "by=own/waits=true" }
  local ran = measure(RIVALS)
  t.equal(looped(ran), wanted)
  t.equal(ran.cases["s/b/by=own/waits=true"].clock, "gpu")
  t.contains(ran.stdout, "in a loop")
  local journal = { ["r.json.journal"] = t.read(ran.folder .. "/r.json.journal") }
  local more = { "--max-time", "0.05", "--resume", files = journal }
  t.equal(looped(t.run(t.sim, PRELUDE .. RIVALS, more)), wanted)
  local twice = measure(RIVALS, "--repeat", "2")
  t.equal(#twice.cases["s/b/by=own/waits=true"].loop.repeats_s, 2)
end)

t.test("a search's leaders have a loop in their first pass, and in each under --loop", function()
  local folder = t.folder {
    ["s.lua"] = PRELUDE .. BUSY_HOST .. [[
      benchmark "b" { axes = { us = { 10, 20 } }, tune = { "us" },
        setup = function(p) return { run = busy_host(p.us) } end }]],
  }
  for flag, loops in pairs { ["--seed=1"] = 1, ["--loop"] = 3 } do
    local ran = require("tuning").tune_in(folder, "--trust", "--repeat=3", flag)
    local winner = ran.cases["s/b/us=10"]
    t.equal({ #winner.time.repeats_s, #winner.loop.repeats_s }, { 3, loops }, flag)
  end
end)

t.test("a later round does not give one rival a loop that the others lack", function()
  local ran = measure(BUSY_HOST .. [[
    benchmark "b" { axes = { by = { "own", "other" } }, baseline = { by = "own" },
      setup = function(p)
        if p.by == "own" then return { run = spin(10) } end
        local is_later = io.open "seen"
        io.open("seen", "w"):close()
        return { run = busy_host(is_later and 10 or 1e8) }
      end }]], "--trust", "--repeat", "2")
  t.equal(looped(ran), {})
end)

t.test("rivals on the script's own unlike clocks get loops", function()
  t.equal(looped(measure [[
    benchmark "b" { axes = { by = { "gpu", "host" } }, baseline = { by = "gpu" },
      setup = function(p) return { run = spin(10), clock = p.by } end }]]), { "by=gpu", "by=host" })
end)

t.test("a rival that fails only in the loop is failed", function()
  local ran = measure [[
    benchmark "b" { axes = { by = { "own", "other" } }, baseline = { by = "own" },
      setup = function(p)
        if p.by == "other" then return { run = foreign("waits", 100) } end
        local launch, calls = spin(10), 0
        return { run = function()
          calls = cuda.sim_log():find "flush" and 0 or calls + 1
          cuda.sim {}
          assert(calls < 20, "twenty calls with no flush")
          launch()
        end }
      end }]]
  t.equal({ ran.status, ran.cases[1].status, ran.results.complete }, { 1, "failed", true })
  t.contains(ran.cases[1].message, "twenty calls with no flush")
end)

t.test("--against times a loop where the base has one", function()
  local script = PRELUDE .. 'case("b", function() return { run = spin(10) } end)'
  local files = { ["base.json"] = t.read(t.run(t.sim, script, { "--loop" }).folder .. "/r.json") }
  local ran = t.run(t.sim, script, { "--against", "base.json", "--settle=0", files = files })
  assert(ran.cases[1].loop)
end)

t.test("an error in a loop fails the case, with its line", function()
  local case = measure([[
    case("b", function()
      local launch, x, calls = spin(10), cuda.alloc("f32", 4), 0
      return { outputs = { x }, check = function() expect(x, 1) end, run = function()
        calls = cuda.sim_log():find "flush" and 0 or calls + 1
        cuda.sim {}
        assert(calls < 20, "twenty calls with no flush")
        x:fill(1); launch()
      end }
    end)]], "--loop").cases[1]
  t.equal(case.status, "failed")
  assert(case.message:find "^s.lua:%d+: twenty calls with no flush", case.message)
end)

t.test("--once refuses --loop and --energy", function()
  for _, flag in ipairs { "--loop", "--energy" } do
    local ran = measure('case("b", print)', "--once", flag)
    t.equal(ran.status, 2)
    t.contains(ran.stderr, "--once makes one call, and " .. flag .. " needs many")
  end
end)

local SPIN = 'case("b", function() return { run = spin(10), per = 4 } end)'

t.test("--energy reads the card's counter under a load, and at rest", function()
  local loop = t.all_ok(measure(SPIN, "--energy", "--precision", "50%"))[1].loop
  assert(loop.power_w > 0 and loop.idle_w > 0 and loop.energy_j > 0)
  assert(loop.energy_ci95_j[1] <= loop.energy_j and loop.energy_j <= loop.energy_ci95_j[2])
end)

t.test("without a counter a case keeps its times, and one warning says why", function()
  for why, env in pairs {
    ["NVML gives no energy counter"] = { SIM_ENERGY = "none" },
    ["NVML, NVIDIA's library"] = { SIM_NO_NVML = 1 },
    ["a MIG instance shares"] = { SIM_MIG = 1 },
  } do
    local case = t.all_ok(t.run(t.sim, PRELUDE .. SPIN, { "--energy", env = env }))[1]
    t.equal({ #case.warnings, case.loop.energy_j, case.loop.power_w }, { 1 })
    t.contains(warnings(case), "no energy was measured: " .. why)
    t.near(case.time.estimate_s * 4e6, 10.5, 0.1)
  end
  local on_host = 'case("b", function() return { run = function() end, clock = "host" } end)'
  t.contains(warnings(t.all_ok(measure(on_host, "--energy"))[1]), "the case uses no card")
end)

t.test("memory_bytes is the most that one call of foreign code holds at once", function()
  local script = [[
    case("takes", function() return { run = foreign("allocates", 10) } end)
    case("on_host", function() return { run = foreign("allocates", 10), clock = "host" } end)
    case("none", function()
      return { run = foreign("current", 10), reset = foreign("allocates", 1) }
    end)
    case("own", function() return { run = spin(10) } end)]]
  local cases = t.all_ok(measure(script))
  for i, bytes in ipairs { 7100, 7100, 0, false } do
    t.equal(cases[i].memory_bytes, bytes or nil, cases[i].id)
  end
  local untraced = t.run(t.sim, PRELUDE .. script, { env = { SIM_CUPTI = "refuses" } })
  t.equal(t.all_ok(untraced)[1].memory_bytes, nil)
end)

-- The driver sees 7,100 bytes. A stand-in for CuPy takes 7,000 of them, for an array of 6,000.
t.test("memory that a pool takes from the driver during the call counts once", function()
  local module = [[
import sys, unittest.mock
hooks = []
class Hook:
    def __enter__(self): hooks.append(self)
    def __exit__(self, *_): hooks.pop()
cupy = sys.modules["cupy"] = unittest.mock.Mock(__version__="1")
cupy.cuda.MemoryHook = Hook
cupy.get_default_memory_pool().free_bytes.return_value = 0
def step():
    for hook in hooks:
        hook.alloc_postprocess(device_id=0, mem_size=7000, mem_ptr=1)
        hook.malloc_postprocess(device_id=0, size=6000, mem_size=6000, mem_ptr=1, pmem_id=1)
]]
  local script = [[case("b", function()
    local step = python.module { file = "m.py" }:func "step":bind {}
    local launch = foreign("allocates", 10)
    return { run = function() step(); launch() end }
  end)]]
  local more = { "--trust", "--python", "/usr/bin/python3", "--max-time", "0.01" }
  more.files = { ["m.py"] = module }
  t.equal(t.all_ok(t.run(t.sim, PRELUDE .. script, more))[1].memory_bytes, 6100)
end)

t.test("a wait in Python is given its line, after the library's own", function()
  local files = {
    ["m.py"] = "import threading\ncalls = 0\ndef step():\n    global calls\n    calls += 1\n"
      .. "    threading.Event().wait(0.3 if calls > 2 else 0)\n",
  }
  local script = [[case("b", function()
    local step, launch = python.module { file = "m.py" }:func "step":bind {}, foreign("waits", 10)
    return { run = function() step(); launch() end }
  end)]]
  local more = { "--trust", "--python", "/usr/bin/python3", "--max-time", "0.01", files = files }
  local text = warnings(t.all_ok(t.run(t.sim, PRELUDE .. script, more))[1])
  local wanted = "Synchronize waits for the device at threading.py:%d+, called from m.py:6"
  assert(text:find(wanted), text)
end)

t.test("a steady cache is left with as large a share of dirty lines as the call writes", function()
  local cases = t.all_ok(measure [[
    local function dirty(name, make)
      case(name, function()
        local a, b, c = cuda.alloc("u8", 512):fill(1), cuda.alloc("u8", 512), cuda.alloc("u8", 1024)
        local result, launch = make(a, b, c:fill(2)), spin(10)
        result.cache = result.cache or "steady"
        result.run = function() b:copy_from(a); launch() end
        result.metrics = function() return { of_256 = cuda.sim_log():match "dirty(%d+)" or "0" } end
        cuda.sim {}
        return result
      end)
    end
    dirty("declared", function(a, b)
      return { inputs = { a }, outputs = { b }, check = function() expect(b, a) end }
    end)
    dirty("undeclared", function() return {} end)
    dirty("counted", function() return { bytes = 256, per = 2 } end)
    dirty("cold", function() return { cache = "cold" } end)]])
  for i, share in ipairs { "128", "64", "256", "0" } do
    t.equal(cases[i].metrics.of_256, share, cases[i].id)
  end
  t.equal(cases[1].cache, "steady")
end)
