-- Batches on a real card: planted faults, leaks, and two runs at once.
local json = require "gpubench.json"
local start = require "background"
local t = require "testing"

local KERNELS = [[
__global__ void scale(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}
__global__ void stray(size_t address) { *(volatile int *)address = 1; }
__global__ void trap() { __trap(); }
__global__ void spin(long long cycles) {
  for (long long began = clock64(); clock64() - began < cycles;) {}
}]]

local function note(format, ...)
  if os.getenv "VERBOSE" then print("  " .. format:format(...)) end
end

local function skip_if_throttled(cases)
  for _, case in ipairs(cases) do
    local reason = case.telemetry and case.telemetry.throttle and case.telemetry.throttle[1]
    if reason then t.skip("the card was throttled, so times cannot be compared: " .. reason) end
  end
end

-- The endless kernel ends by itself after about 15 s, in case nothing else ends it.
local MIXED = [[
local function launch(name, ...)
  return { run = cuda.kernel { file = "k.cu", name = name }:bind { threads = 1, args = { ... } } }
end
local FAULTS = {
  illegal = function() return launch("stray", 8) end,
  trap = function() return launch "trap" end,
  endless = function() return launch("spin", 3e10) end,
  compile = function() cuda.kernel { source = "__global__ void k() { oops }", name = "k" } end,
  oversize = function() cuda.alloc("u8", 2 * cuda.device().memory) end,
}
benchmark "b" { axes = { k = range(1, 200) }, timeout = 2.5, setup = function(p)
  local fault = FAULTS[require("planted")[p.k] ]
  if fault then return fault() end
  local n = 4000000 + 20000 * p.k
  local x, y = cuda.alloc("f32", n):fill(p.k), cuda.alloc("f32", n)
  return {
    run = cuda.kernel { file = "k.cu", name = "scale" }:bind { threads = n, args = { x, y, n } },
    check = function() expect(y, 2 * p.k) end,
  }
end }]]

local PLANTED = {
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
local EXPECTED = {
  illegal = { "crashed", "ILLEGAL_ADDRESS" },
  trap = { "crashed", "LAUNCH_FAILED" },
  endless = { "timeout", "timed out" },
  compile = { "failed", "oops" },
  oversize = { "failed", "memory" },
}

local function mixed_batch(planted)
  local entries = {}
  for k, fault in pairs(planted) do
    entries[#entries + 1] = ("[%d] = %q"):format(k, fault)
  end
  local files =
    { ["k.cu"] = KERNELS, ["planted.lua"] = "return {" .. table.concat(entries, ",") .. "}" }
  return t.run(t.real, MIXED, { "--max-time", 0.05, files = files })
end

t.gpu_test("among planted faults every good case is measured, as in a clean run", function()
  local clean, mixed, gaps = mixed_batch {}, mixed_batch(PLANTED), {}
  t.equal({ #t.all_ok(clean), #mixed.cases, mixed.status }, { 200, 200, 1 })
  for k, case in ipairs(mixed.cases) do
    local expected = EXPECTED[PLANTED[k]]
    t.equal(
      case.status,
      expected and expected[1] or "ok",
      case.id .. ": " .. tostring(case.message)
    )
    if expected then
      t.contains(case.message, expected[2])
    else
      assert(case.checked)
      gaps[#gaps + 1] = math.abs(case.time.estimate_s / clean.cases[k].time.estimate_s - 1)
    end
  end
  table.sort(gaps)
  note(
    "%d good cases; from the clean run: median %.2f%%, worst %.2f%%; clean %.1f s, mixed %.1f s",
    #gaps,
    100 * gaps[#gaps // 2],
    100 * gaps[#gaps],
    clean.results.machine.elapsed_s,
    mixed.results.machine.elapsed_s
  )
  skip_if_throttled(clean.cases)
  skip_if_throttled(mixed.cases)
  t.near(gaps[#gaps // 2], 0, 0.02, "the median gap")
  t.near(gaps[#gaps], 0, 0.1, "the worst gap")
end)

t.gpu_test("1,000 cases, passing and failing, leave the card's free memory where it was", function()
  local ran = t.run(
    t.real,
    [[
    local function use(p)
      local x, y = cuda.alloc("f32", MiB + p.k):fill "random", cuda.alloc("f32", MiB + p.k)
      local scale = cuda.kernel { file = "k.cu", name = "scale" }
        :bind { threads = #x, args = { x, y, #x } }
      kept = { x, y, kept, cuda.stream(), cuda.event(), host.alloc("u8", KiB, { pinned = true }) }
      assert(p.k % 10 ~= 9, "planted")
      return { run = p.k % 2 == 0 and cuda.graph(function() scale() end) or scale }
    end
    local function free() return { metrics = { free = cuda.device().free_memory } } end
    benchmark "warm" { axes = { k = { 1, 2 } }, setup = use }
    benchmark "before" { setup = free }
    benchmark "many" { axes = { k = range(1, 1000) }, setup = use }
    benchmark "after" { setup = free }]],
    { "--max-time", 0.001, files = { ["k.cu"] = KERNELS } }
  )
  local passed = 0
  for _, case in ipairs(ran.cases) do
    passed = passed + (case.status == "ok" and 1 or 0)
  end
  t.equal(passed, 904, ran.cases[1].message)
  local before, after = ran.cases["s/before"].metrics.free, ran.cases["s/after"].metrics.free
  note("free before %d, after %d; %.1f s", before, after, ran.results.machine.elapsed_s)
  t.equal(after, before)
end)

t.gpu_test("two runs on one card take turns, and read what one alone reads", function()
  local source = [[benchmark "b" { axes = { k = range(1, 6) }, setup = function()
    local spin = cuda.kernel { file = "k.cu", name = "spin" }
    return { run = spin:bind { threads = 1, args = { 4e6 } } }
  end }]]
  local folder = t.folder { ["s.lua"] = source, ["k.cu"] = KERNELS }
  local function begin(name, filter)
    return start {
      t.real,
      "run",
      "s.lua",
      "--min-time=0.15",
      "--filter",
      filter,
      "--out",
      name,
      cwd = folder,
    }
  end
  local function cases_of(name)
    return json.decode(t.read(folder .. "/" .. name)).cases
  end
  t.equal(begin("alone.json", "*=1"):finish(), 0)
  local first <close> = begin("first.json", "*")
  local second <close> = begin("second.json", "*")
  t.contains(select(2, first:finish()) .. select(2, second:finish()), "taking turns")
  local alone, worst = cases_of("alone.json")[1].time.estimate_s, 0
  for _, name in ipairs { "first.json", "second.json" } do
    for _, case in ipairs(cases_of(name)) do
      worst = math.max(worst, math.abs(case.time.estimate_s / alone - 1))
    end
  end
  note("worst gap from a run alone: %.2f%%", 100 * worst)
  t.near(worst, 0, 0.03)
end)
