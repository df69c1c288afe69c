-- make bench: gpubench beside a plain C program, Triton, CuPy and NVBench, in one run on one card.
-- NVBENCH is the command line of an NVBench program that has the eight small cases.
-- They are an empty kernel, spins of 1, 10 and 100 µs, and `scale` at 100K, 1M, 4M and 16M floats.
-- Write it with `no_batch` and a spin axis named `us`; `--stopping-criterion entropy` is its
-- quickest mode. Triton and CuPy are measured where python3 has them.
--
-- Spins follow the card's nanosecond timer, since the length of a cycle wanders on some cards.
-- Their error and range rest on the card's resolution; runner/core/timing/resolution.h says why
-- the known ways to average that out are not used.
--
-- On an H200 the eight cases spend about 0.25 s starting the driver and the context, 0.15 s ending
-- them (after the table is shown), 0.15 s compiling and 0.03 s starting processes. NVRTC compiles
-- one program at a time, so threads would not help.
local awkward = require "awkward"
local process = require "gpubench.process"
local t = require "testing"

local PROCESSES, TURNS, SPINS = 10, 5, { 1, 10, 100 }

local KERNELS = t.read(t.source .. "/support/spin.cu")

local row, median = require("figures").row, require("figures").median

local function timed(words)
  local began = process.now()
  local ran = t.command(words)
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  return process.now() - began, ran.stdout
end

local function median_time(runs, words)
  local times = {}
  for i = 1, runs do
    times[i] = timed(words)
  end
  return median(times)
end

local function printed_by(words)
  local found = {}
  for name, seconds in select(2, timed(words)):gmatch "(%S+) (%S+)\n" do
    found[name] = tonumber(seconds)
  end
  return found
end

local function plain(...) return printed_by { t.source .. "/../plain", KERNELS, ... } end

local function measure(script, ...)
  local ran = t.run(t.real, awkward.PRELUDE .. script, { ... })
  for _, case in ipairs(t.all_ok(ran)) do
    for _, warning in ipairs(case.warnings) do
      if warning:find "card" then print(("  (%s: %s)"):format(case.id, warning)) end
    end
  end
  return ran.cases, ran.results
end

local SCALE = [[
benchmark "scale" {
  axes = { n = { 1e5, 1e6, 4e6, 16e6 } },
  setup = function(p)
    local x, y = cuda.alloc("f32", p.n):fill "random", cuda.alloc("f32", p.n)
    local scale = cuda.kernel { file = "scale.cu", name = "scale" }
    return { run = scale:bind { threads = p.n, args = { x, y, p.n } }, bytes = 8 * p.n }
  end,
}]]

local peers
local function peer(name)
  local has_python = peers or t.command({ "python3", "--version" }).status == 0
  local words = { "python3", t.source .. "/bench/timer/peers.py", KERNELS }
  peers = peers or has_python and printed_by(words) or {}
  return peers[name]
end

local function worst_peer_error(name, truth, reading)
  local worst = 0
  for _, us in ipairs(SPINS) do
    if not reading(us) then return end
    worst = math.max(worst, math.abs(reading(us) - truth["truth" .. us]))
  end
  row("  " .. name, worst * 1e6, "us")
end

t.gpu_test("accuracy and spread", function()
  local truth = plain "spins"
  local cases, results = measure(SCALE .. [[
    benchmark "spin" {
      axes = { us = { 1, 10, 100 }, cache = { "cold", "warm" } },
      setup = function(p) return { run = spin(p.us), cache = p.cache } end,
    }]], "--repeat", PROCESSES)
  print(("%s, driver %s"):format(results.devices[1].name, results.devices[1].driver))
  local worst, spread, resolution = 0, 0, 0
  for _, case in ipairs(cases) do
    local each = case.time.repeats_s
    local low, high = math.min(table.unpack(each)), math.max(table.unpack(each))
    local want = truth["truth" .. (case.params.us or "")]
    if want then worst = math.max(worst, high - want, want - low) end
    if case.time.estimate_s >= 10e-6 then
      spread = math.max(spread, (high - low) / case.time.estimate_s)
    end
    resolution = math.max(resolution, case.time.resolution_s or 0)
    local note = want and ("truth %.3f"):format(want * 1e6) or ""
    print(("  %-30s %8.3f to %8.3f us  %s"):format(case.id, low * 1e6, high * 1e6, note))
  end
  row("error on 1, 10, 100 us spins, cold and warm, worst of 10", worst * 1e6, "us", 0.1)
  local by_cupti = 0
  for _ = 1, PROCESSES do
    for name, seconds in pairs(plain "cupti") do
      by_cupti = math.max(by_cupti, math.abs(seconds - truth["truth" .. name:match "%d+"]))
    end
  end
  row("  CUPTI's kernel timestamps, likewise", by_cupti * 1e6, "us", worst * 1e6, true)
  worst_peer_error("two events in C", truth, function(us) return truth["events" .. us] end)
  worst_peer_error("Triton's do_bench", truth, function(us) return peer("triton" .. us) end)
  worst_peer_error("CuPy's benchmark", truth, function(us) return peer("cupy" .. us) end)
  if os.getenv "NVBENCH" then
    local _, log = timed { "sh", "-c", os.getenv "NVBENCH" }
    worst_peer_error("NVBench", truth, function(us)
      local milliseconds = log:match("us=" .. us .. "%].-Cold: ([%d.]+)ms GPU")
      return milliseconds and milliseconds * 1e-3
    end)
  end
  row(
    ("the resolution that was measured, on ticks of %g ns"):format(
      1e9 * (cases[1].time.tick_s or 0)
    ),
    resolution * 1e6,
    "us"
  )
  row("range of the estimate over 10 processes, from 10 us up", spread * 100, "%", 1)
end)

t.gpu_test("eight small cases", function()
  local folder = t.folder {
    ["s.lua"] = awkward.PRELUDE .. SCALE .. [[
    benchmark "spin" {
      axes = { us = { 1, 10, 100 } },
      setup = function(p) return { run = spin(p.us) } end,
    }
    case("empty", function()
      local empty = cuda.kernel { file = "empty.cu", name = "empty" }
      return { run = empty:bind { grid = 1, block = 1 } }
    end)]],
  }
  local theirs = os.getenv "NVBENCH" and median_time(5, { "sh", "-c", os.getenv "NVBENCH" })
  local ours = median_time(5, { t.real, "run", "s.lua", cwd = folder })
  row("eight small cold cases, whole process with compiling", ours, "s", theirs)
  if theirs then row("  over NVBench, compiled beforehand", ours / theirs, "x") end
end)

t.gpu_test("a sweep", function()
  local folder = t.folder {
    ["s.lua"] = awkward.PRELUDE .. [[
    benchmark "b" {
      axes = { i = range(1, 1000) },
      setup = function() return { run = spin(10), cache = "warm" } end,
    }]],
  }
  row("1,000 warm cases of a 10 us kernel", timed { t.real, "run", "s.lua", cwd = folder }, "s", 10)
  if peer "triton_case" then row("  do_bench, from ten cases", 1000 * peer "triton_case", "s") end
end)

-- The host's speed wanders, so the programs take turns, and each counts its best.
t.gpu_test("host time per launch", function()
  local best = { c = math.huge, bound = math.huge, lua = math.huge }
  for _ = 1, 7 do
    best.c = math.min(best.c, plain("launches").launch)
    local cases = measure(
      [[
      benchmark "b" {
        axes = { from = { "bound", "lua" } },
        setup = function(p)
          local empty = cuda.kernel { file = "empty.cu", name = "empty" }
          local launch = empty:bind { grid = 1, block = 1 }
          return { clock = "host", run = p.from == "bound" and launch or function() launch() end }
        end,
      }]],
      "--max-time",
      "0.2"
    )
    for _, case in ipairs(cases) do
      best[case.params.from] = math.min(best[case.params.from], case.time.median_s)
    end
  end
  row("host time per launch in a C loop", best.c * 1e6, "us")
  row("  a bound launch over that", best.bound / best.c, "x", 1.02)
  row("  a launch from a Lua function over that", best.lua / best.c, "x", 1.10)
  if peer "cupy_launch" then row("  CuPy over that", peer "cupy_launch" / best.c, "x") end
end)

t.gpu_test("the founding scripts beside C", function()
  local rows = {
    { "graph", "graph_launch/launch/how=graph/nodes=100" },
    { "upload", "event_timing/copy/memory=pinned/to=device" },
    { "download", "event_timing/copy/memory=pinned/to=host" },
    { "gemm", "cross_backend/matmul/api=cuda/clock=gpu/kernel=cublas/n=4096" },
  }
  local words = { "graph_launch", "event_timing", "cross_backend" }
  for _, entry in ipairs(rows) do
    table.move({ "--filter", entry[2] }, 1, 2, #words + 1, words)
  end
  -- A copy's speed differs from process to process, so the programs take turns.
  local ours, theirs = {}, {}
  for turn = 1, TURNS do
    local by_c, cases = plain "work", measure('case("b", print)', table.unpack(words))
    for i, entry in ipairs(rows) do
      ours[i], theirs[i] = ours[i] or {}, theirs[i] or {}
      ours[i][turn], theirs[i][turn] = cases[entry[2]].time.estimate_s * 1e6, by_c[entry[1]] * 1e6
    end
  end
  for i, entry in ipairs(rows) do
    local apart = math.abs(median(ours[i]) / median(theirs[i]) - 1)
    local form = "%s: %.4g-%.4g us, C %.4g-%.4g; medians apart"
    row(
      form:format(entry[1], ours[i][1], ours[i][TURNS], theirs[i][1], theirs[i][TURNS]),
      apart * 100,
      "%",
      5
    )
  end
end)

t.gpu_test("a large product from an idle card", function()
  local times = {}
  for i = 1, 3 do
    os.execute "sleep 1"
    times[i] = measure([[
      case("bf16", function()
        local n = 8192
        local a, c = cuda.alloc("bf16", n * n):fill "random", cuda.alloc("bf16", n * n)
        return { run = function() cublas.gemm { a = a, b = a, c = c, m = n, n = n, k = n } end }
      end)]])[1].time.estimate_s
  end
  local middle = median(times)
  row(
    ("range of three runs of a bf16 product, %.0f TFLOP/s"):format(2 * 8192 ^ 3 / middle / 1e12),
    (times[3] - times[1]) / middle * 100,
    "%"
  )
end)

t.gpu_test("fill and expect", function()
  local cases = measure(
    [[
    benchmark "b" {
      axes = { type = { "f32", "f16", "u8" }, call = { "fill", "expect" } },
      setup = function(p)
        local count = GiB // ({ f32 = 4, f16 = 2, u8 = 1 })[p.type]
        local x = cuda.alloc(p.type, count):fill "random"
        local y = cuda.alloc(p.type, count):copy_from(x)
        local runs = { fill = function() x:fill "random" end, expect = function() expect(x, y) end }
        return { clock = "host", run = runs[p.call] }
      end,
    }]],
    "--max-time",
    "0.05"
  )
  for _, case in ipairs(cases) do
    row(
      ("%s of 1 GiB of %s"):format(case.params.call, case.params.type),
      case.time.estimate_s * 1e3,
      "ms",
      20
    )
  end
end)

t.test("what needs no card", function()
  local listing = median_time(21, { t.real, "list", "graph_launch" }) - median_time(21, { "true" })
  row("gpubench list on one script, less an empty command", listing * 1e3, "ms", 20)
  if peers and peer "imports" then row("  importing the Python peers", peer "imports", "s") end
  for _, calls in ipairs { 1, 10, 30 } do
    local name = ("intervals that hold the truth, simulated drift over %d calls"):format(calls)
    row(name, require "coverage"(calls, 400) * 100, "%", 90, true)
  end
end)
