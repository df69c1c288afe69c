-- Whatever a run writes, every report and a comparison can read.
local json = require "gpubench.json"
local report = require "report"
local results = require "results"
local t = require "testing"

local function assert_readable(ran)
  local record, problem = results.read(ran.folder .. "/r.json")
  assert(record, tostring(problem) .. ran.stderr)
  for _, format in ipairs { "terminal", "json", "csv", "md", "html", "gbench" } do
    local text = report.render(record, format)
    if format == "json" then assert(results.parse(text)) end
    if format == "gbench" then assert(not text:find "null", text) end
  end
  local compared = t.command { t.real, "compare", "r.json", "r.json", "--out", "c.json", "--out",
    "c.html", "--out", "c.md", "--out", "c.csv", cwd = ran.folder }
  assert(compared.status <= 2 and not compared.stderr:find "internal error", compared.stderr)
  return record
end

t.test("a time beyond the range of a number fails its case, and says why", function()
  local ran = t.run(t.real, [[
    local function timed(seconds, per, bytes)
      return { setup = function()
        return { clock = "manual", per = per, bytes = bytes, run = function() return seconds end }
      end }
    end
    benchmark("a", timed(1, 1e-310))
    benchmark("b", timed(1e-30, 1e308))
    benchmark("c", timed(1e308))
    benchmark("d", timed(1e-9, 1, 1e308))]])
  local cases = assert_readable(ran).cases
  t.contains(cases[1].message, "per = 1e-310 turns the 1 s of a call into a time beyond the range")
  t.contains(cases[2].message, "per = 1e+308 turns")
  t.contains(cases[3].message, "s.lua:3: under the manual clock run must return its seconds")
  t.equal({ cases[4].status, cases[4].rates }, { "ok", {} })
  t.contains(cases[4].warnings[1], "a rate is left out")
end)

local EXTREMES = [[
  local VALUES = { 5e-324, 1e-310, 1e-300, 1e-160, 1e-9, 1, 3, 1e9, 1e149, 1e160, 1e300, 1.79e308,
    math.maxinteger }
  local ODD = { 0 / 0, 1 / 0, -1 / 0, math.mininteger, -0.0, "\xff", "\0", "" }
  local function any(list) return list[math.random(#list)] end
  benchmark "b" { axes = { i = range(1, 60), by = { "x", "y" } }, baseline = { by = "x" },
    setup = function(p)
      math.randomseed(SEED, 2 * p.i + (p.by == "x" and 1 or 0))
      local seconds, scatter = any(VALUES), any { 0, 0.01, 0.9 }
      local case = { clock = "manual", per = any { 1, any(VALUES) }, bytes = any(VALUES),
        flops = any { 0, any(VALUES) }, metrics = { [any { "m", "\xfe", "" }] = any(ODD) } }
      function case.run() return seconds * (1 - scatter * math.random()) end
      return case
    end }]]

t.test("whatever the times, the work and the metrics, what is written is read", function()
  for seed = 1, 3 do
    local source = EXTREMES:gsub("SEED", seed)
    local ran = t.run(t.real, source, { "--repeat", seed, "--min-time", 0, "--max-time", 0.001 })
    local timed = 0
    for _, case in ipairs(assert_readable(ran).cases) do
      timed = timed + (case.time and 1 or 0)
      assert(not (case.message or ""):find "runner/", case.message)
    end
    assert(#ran.cases == 120 and timed > 40, timed)
  end
end)

t.test("benchmarks of one name that are declared wrongly each keep their record", function()
  local ran = t.run(t.real, [[
    benchmark "b" { setpu = 1 }
    benchmark "b" { setup = function() return {} end }
    benchmark "b" { axes = 1 }]])
  local cases = assert_readable(ran).cases
  t.equal({ cases[1].id, cases[2].id, cases[3].id }, { "s/b (2)", "s/b (3)", "s/b" })
end)

t.test("scripts whose names are alike in the file are told apart, or refused", function()
  local source = 'benchmark "b" { setup = function() return {} end }'
  local ran = t.run(t.real, source,
    { "a/q.lua", "b/q.lua", files = { ["a/q.lua"] = "skip()", ["b/q.lua"] = 'error "x"' } })
  t.equal(#assert_readable(ran).cases, 3)
  ran = t.run(t.real, source,
    { "\xe8.lua", "\xe9.lua", files = { ["\xe8.lua"] = source, ["\xe9.lua"] = source } })
  t.equal({ ran.status, ran.results }, { 2 })
  t.contains(ran.stderr, "duplicate ids")
end)

t.test("what the first release wrote and could not read opens with all its cases", function()
  local text = t.read(t.source .. "/fixtures/version1-unreadable.json")
  local record = assert(results.parse(text))
  t.equal(#record.cases, #json.decode(text).cases)
  local statuses = {}
  for i, case in ipairs(record.cases) do
    statuses[i] = case.id .. " " .. case.status
  end
  t.equal(statuses, { "s/b (2) failed", "s/b (3) failed", "s/b ok", "s/t/k=1 ok", "s/t/k=2 failed",
    "s/t/k=3 failed", "s/t/k=4 failed" })
end)

t.test("a value is expected of its nearest element in every type, and of no other", function()
  local ran = t.run(t.sim, [[
    local STEPS = { f8e4m3 = 2 ^ -9, f8e5m2 = 2 ^ -16, f16 = 2 ^ -24, bf16 = 2 ^ -133,
      f32 = 2 ^ -149 }
    benchmark "b" { axes = { on = { "host", "cuda" } }, setup = function(p)
      local alloc = _G[p.on].alloc
      expect(alloc("f16", 1):fill(3e-7), 3e-7)
      for type, step in pairs(STEPS) do
        local x, wide = alloc(type, 1), alloc("f64", 1)
        for _ = 1, 100 do
          local value = (math.random() - 0.5) * step * 2 ^ math.random(0, 14)
          expect(x:fill(value), value)
          expect(x, function() return value end)
          expect(x, wide:fill(value))
          expect(wide, x)
        end
        assert(not pcall(expect, x:fill(0), step), type)
        assert(not pcall(expect, x:fill(step), 0), type)
        assert(not pcall(expect, x:fill(1.25 * step), 1.25 * step, { rtol = 0 }), type)
      end
      return {}
    end }]])
  t.all_ok(ran)
end)
