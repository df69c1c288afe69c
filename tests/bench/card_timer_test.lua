-- The timer against the truth, which is what one more of the same work adds to a graph.
local awkward = require "awkward"
local need = require "need"
local t = require "testing"

awkward.declare(t.gpu_test, t.real)

local KINDS = awkward.PRELUDE
  .. [[
local makers = {
  spin = spin,
  graph = function(us) return cuda.graph(spin(us)) end,
  memset = function(bytes)
    local data = cuda.alloc("u8", bytes)
    return function() data:memset(0) end
  end,
  copy = function(bytes)
    local to, from = cuda.alloc("u8", bytes), cuda.alloc("u8", bytes)
    return function() to:copy_from(from) end
  end,
  upload = function(bytes)
    local to, from = cuda.alloc("u8", bytes), host.alloc("u8", bytes, { pinned = true })
    return function() to:copy_from(from) end
  end,
  gemm = function(n)
    local a, c = cuda.alloc("f32", n * n):fill "random", cuda.alloc("f32", n * n)
    return function() cublas.gemm { a = a, b = a, c = c, m = n, n = n, k = n } end
  end,
}
benchmark "work" {
  axes = {
    work = {
      { kind = { "spin", "graph" }, size = { 1, 10, 100 } },
      { kind = { "memset", "copy", "upload" }, size = { 4, 4 * KiB, 16 * KiB, 64 * KiB, MiB } },
      { kind = "gemm", size = 64 },
    },
    way = { "cold", "warm", "truth" },
  },
  setup = function(p)
    if p.way ~= "truth" then return { run = makers[p.kind](p.size), cache = p.way } end
    local work = makers[p.kind == "graph" and "spin" or p.kind](p.size)
    return { run = cuda.graph(times(100, work)), per = 100, cache = "warm" }
  end,
}]]

local measured
local function each_case(visit)
  measured = measured or t.all_ok(t.run(t.real, KINDS, { "--max-time", "0.1" }))
  for _, case in ipairs(measured) do
    if case.telemetry and #case.telemetry.throttle > 0 then t.skip "the card is throttled" end
  end
  for _, case in ipairs(measured) do
    local truth = measured[case.id:gsub("way=%a+", "way=truth")].time.estimate_s
    if case.params.way ~= "truth" then visit(case, case.params, truth) end
  end
end

t.gpu_test("spins read within 0.15 us of their time in a graph, cold and warm", function()
  each_case(function(case, p, truth)
    if p.kind == "spin" then t.near(case.time.estimate_s, truth, 0.15e-6, case.id) end
  end)
end)

t.gpu_test("earlier cases do not change what a kernel costs", function()
  local script = awkward.PRELUDE
    .. [[
    benchmark "b" {
      axes = { i = range(1, 40) },
      setup = function() return { run = cuda.graph(times(100, spin(1))), per = 100 } end,
    }]]
  local cases = t.all_ok(t.run(t.real, script, { "--max-time", "0.02" }))
  local fresh =
    t.all_ok(t.run(t.real, (script:gsub("per = 100", '%0, cache = "warm"')), { "--axis", "i=1" }))
  t.near(cases[40].time.estimate_s, fresh[1].time.estimate_s, 0.09e-6)
end)

t.gpu_test("an offset holds for its kind of work, or is not subtracted", function()
  each_case(function(case, p, truth)
    local time = case.time
    if os.getenv "VERBOSE" then
      print(
        ("%s: %.3f us, truth %.3f, offset %.3f"):format(
          case.id,
          time.estimate_s * 1e6,
          truth * 1e6,
          time.offset_s * 1e6
        )
      )
    end
    assert(time.min_s > 0 and time.ci95_s[1] > 0, case.id)
    local uncalibrated = p.kind == "upload" or p.kind == "memset" and p.size == 16 * 1024
    t.equal(time.offset_s == 0, uncalibrated, case.id)
    if uncalibrated then
      t.contains(case.warnings[1], "no offset holds")
    elseif p.way == "warm" then
      t.near(time.estimate_s, truth, 0.35e-6, case.id)
    end
  end)
end)

t.gpu_test("a cold download does not pay for the flush's kernel", function()
  local cases = t.all_ok(t.run(
    t.real,
    [[
    benchmark "b" {
      axes = { cache = { "cold", "warm" } },
      setup = function(p)
        local to, from = host.alloc("u8", 256 * KiB, { pinned = true }), cuda.alloc("u8", 256 * KiB)
        return { run = function() to:copy_from(from) end, cache = p.cache }
      end,
    }]]
  ))
  t.near(cases[1].time.estimate_s, cases[2].time.estimate_s, 2e-6)
end)

t.gpu_test("a tiny Vulkan dispatch after a heavy one reads as tiny", function()
  need.vulkan_on_card()
  local script = require("vulkan_runs").TINY_AFTER_HEAVY
  local cases = t.all_ok(t.run(t.real, script, { "--max-time", "0.1" }))
  assert(cases[2].time.min_s < cases[1].time.min_s / 2, "the heavy one was counted")
end)

t.gpu_test("a small product reads the same after one that reaches the power cap", function()
  local cases = t.all_ok(t.run(t.real, [[
    benchmark "b" {
      axes = { before = { 2048, 3072, 4096, 5120, 6144, 8192 }, is_small = { false, true } },
      setup = function(p)
        local n = p.is_small and 2048 or p.before
        local a, c = cuda.alloc("f16", n * n):fill "random", cuda.alloc("f16", n * n)
        local gemm = { a = a, b = a, c = c, m = n, n = n, k = n }
        return { run = function() cublas.gemm(gemm) end, cache = p.is_small and "cold" or "warm" }
      end,
    }]]))
  for i = 4, #cases, 2 do
    t.near(cases[i].time.estimate_s / cases[2].time.estimate_s, 1, 0.03, cases[i].id)
  end
end)

t.gpu_test("a cold product reads the same after any number of other launches", function()
  local cases = t.all_ok(t.run(t.real, awkward.PRELUDE .. [[
    benchmark "b" { axes = { launches = range(1, 8) }, setup = function(p)
      local a, c = cuda.alloc("f16", 512 * 512):fill "random", cuda.alloc("f16", 512 * 512)
      times(p.launches, spin(0))()
      return { run = function() cublas.gemm { a = a, b = a, c = c, m = 512, n = 512, k = 512 } end }
    end }]]))
  for _, case in ipairs(cases) do
    t.near(case.time.estimate_s, cases[1].time.estimate_s, 0.2e-6, case.id)
  end
end)
