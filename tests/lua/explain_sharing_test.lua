-- The card's counters serve one process at a time, so those that explain must give way.
local background = require "background"
local explaining = require "explaining"
local isolated = require "isolated"
local json = require "gpubench.json"
local t = require "testing"

local function environment()
  local env = explaining.environment()
  env.SIM_COUNTERS_LOCK = t.folder() .. "/counters"
  env.LSAN_OPTIONS = "detect_leaks=0" -- Python ends without freeing all its memory
  return env
end

local function all_counted(cases, count)
  t.equal(#cases, count)
  for _, case in ipairs(cases) do
    assert(case.measured, case.explain_note or case.message)
  end
end

t.test("cases in different workers all get counters, and no worker starts twice", function()
  local script = explaining.WIDE .. [[
    benchmark "b" { axes = { n = { 1, 2, 3 }, module = { "a", "b", "none" } }, setup = function(p)
      if p.module ~= "none" then python.module { file = p.module .. ".py" } end
      return { run = wide(50) }
    end }]]
  local announces = 'import sys; print("imported", file=sys.stderr)'
  local folder = isolated.folder(script, { ["a.py"] = announces, ["b.py"] = "" })
  local ran = isolated.run(folder, { "--explain", env = environment() })
  all_counted(ran.cases, 9)
  t.equal(isolated.count(ran, "imported"), 2, "for timing and counting, and for the lines")
end)

t.test("two runs that explain at the same time both get counters", function()
  local script = explaining.WIDE .. [[
    benchmark "b" { axes = { n = range(1, 20) },
      setup = function() return { run = wide(50) } end }]]
  local folder, env = t.folder { ["s.lua"] = script }, environment()
  local function start(out)
    return background { t.sim, "run", "s.lua", "--explain", "--out", out, cwd = folder, env = env }
  end
  local first <close> = start "1.json"
  local second <close> = start "2.json"
  t.equal({ (first:finish()), (second:finish()) }, { 0, 0 })
  for _, out in ipairs { "1.json", "2.json" } do
    all_counted(json.decode(t.read(folder .. "/" .. out)).cases, 20)
  end
end)
