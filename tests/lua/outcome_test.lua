-- What a case may claim: that it was checked, that it was skipped, and that its script is sound.
local need = require "need"
local t = require "testing"

-- Runs each body as the setup of a benchmark, on a line of its own. Gives the cases in that order.
local function run_each(bodies, more, program)
  local lines = {}
  for i, body in ipairs(bodies) do
    local form = 'benchmark "b%d" { axes = { size = { 4 } }, setup = function(p) %s end }'
    lines[i] = form:format(i, body)
  end
  local ran = t.run(program or t.real, table.concat(lines, "\n"), more)
  t.equal(#ran.cases, #bodies, ran.stderr)
  return ran.cases, ran
end

local function with_checks(checks)
  local bodies = {}
  for i, check in ipairs(checks) do
    bodies[i] = ([[local y, ok = host.alloc("f32", 4):fill(1), true
      local function judge(v) if v ~= 1 then error "wrong" end end
      return { clock = "manual", run = function() return 1e-3 end, check = function() %s end }]])
      :format(check):gsub("\n", " ")
  end
  return bodies
end

t.test("a check that returns false, or nil and a reason, fails with that reason", function()
  local cases = run_each(with_checks {
    'return nil, "wrong"', 'return false, "off by 2"', "return false", 'return ok, "fine"',
  })
  t.equal(cases[1].message, "s.lua:1: check returned nil: wrong")
  t.equal(cases[2].message, "s.lua:2: check returned false: off by 2")
  t.equal(cases[3].message, "s.lua:3: check returned false")
  t.equal({ cases[1].status, cases[1].checked, cases[1].time }, { "failed", false })
  t.equal({ cases[4].status, cases[4].checked }, { "ok", true })
end)

t.test("a check that compares nothing gets a warning, and one that may does not", function()
  for i, case in ipairs((run_each(with_checks {
    "", "return true", "local _ = y:download()", "local _ = #y + math.abs(-1)",
    "for _, b in ipairs {} do expect(b, 1) end",
  }))) do
    t.equal({ case.status, #case.warnings }, { "ok", 1 }, case.id)
    t.contains(case.warnings[1], ("s.lua:%d: check compares nothing"):format(i))
  end
  for _, case in ipairs((run_each(with_checks {
    "expect(y, 1)", "assert(ok)", "return y[0] == 1", "return ok", "judge(y[0])",
    'if y[0] < 1 then error "small" end', "if not ok then return false end",
    "coroutine.wrap(judge)(y[0])",
  }))) do
    t.equal({ case.status, case.warnings }, { "ok", {} }, case.id)
  end
end)

t.test("an error that only reads like a skip fails, even after a real one", function()
  local cases = run_each {
    'skip "3 rows"',
    'return { check = function() error "skipped: 3 rows" end }',
    'error("skipped: 3 rows", 0)',
    'pcall(skip, "no room") assert(false, "skipped: 3 rows")',
    'skip "rows skipped: 3"',
  }
  t.equal({ cases[1].status, cases[1].message }, { "skipped", "3 rows" })
  for i = 2, 4 do
    t.equal(cases[i].status, "failed")
    t.equal(cases[i].message, ("s.lua:%d: skipped: 3 rows"):format(i))
  end
  t.equal(cases[5].message, "rows skipped: 3")
end)

t.test("a skip that is caught is a string, and skips when it is raised again", function()
  local bodies = {}
  for _, raiser in ipairs { 'skip "no room"', "cuda.sync()" } do
    for _, again in ipairs {
      "error(e)", "error(e, 0)", "assert(false, e)", "skip(e)", 'error(e .. " (n=4)")',
      "coroutine.wrap(error)(e)", "kept = e error(e)", "error(kept)", "error(kept)",
    } do
      bodies[#bodies + 1] = ([[local _, e = pcall(function() %s end)
        assert(type(e) == "string" and e:find "skipped: ") %s]])
        :format(raiser, again):gsub("\n", "")
    end
  end
  local cases = run_each(bodies, { env = { SIM_DEVICES = 0 } }, t.sim)
  for _, case in ipairs(cases) do
    t.equal(case.status, "skipped", case.id .. ": " .. tostring(case.message))
    assert(not case.message:find "skipped: ", case.message)
  end
  t.equal({ cases[1].message, cases[5].message }, { "s.lua:1: no room", "s.lua:5: no room (n=4)" })
end)

t.test("a global that is not defined is named once, with the nearest", function()
  local ran = t.run(t.real, [[
    local largest = 8
    benchmark "a" { axes = { n = { 1, MIB } }, setup = function() return {} end }
    benchmark "b" { setup = function() return {} end, axes = { n = {
      1,
      lagrest -- or not
    } } }
    benchmark "c" { axes = { by = { "x" } }, where = function(p) return p.By ~= "y" end,
      setup = function() return {} end }]], { "--repeat", 2 })
  t.equal(ran.stderr, [[
gpubench: warning: s.lua:2: 'MIB' is not defined, so it is nil; did you mean 'MiB'?
gpubench: warning: s.lua:5: 'lagrest' is not defined, so it is nil; did you mean 'largest'?
gpubench: warning: s.lua:7: no axis sets the parameter 'By', so it is nil; did you mean 'by'?
]])
  t.equal({ ran.status, #ran.cases, ran.cases[1].warnings }, { 0, 3, {} })
end)

t.test("a name that a case lacks is a warning in its record, and check shows it", function()
  local cases, ran = run_each {
    'return { clock = "manual", run = function() return 1 end, bytes = p.Size }',
    'return { metrics = { x = p["sise"] } }',
    "return { bytes = 4 * p.Size }",
    "return { metrics = function() return { x = p.Size } end }",
    'return { check = function() expect(host.alloc("f32", 1):fill(1), 1, { rtol = p.Size }) end }',
    "local _ = p.sizes or 0 return {}",
    "if p.size == FOUR then skip() end return {}",
    "return { check = function() end }",
  }
  for i = 1, 6 do
    t.equal(#cases[i].warnings, 1, cases[i].id)
    t.contains(cases[i].warnings[1], ("s.lua:%d: no axis sets the parameter"):format(i))
    t.contains(cases[i].warnings[1], "did you mean 'size'?")
  end
  t.equal(cases[3].status, "failed")
  t.contains(cases[7].warnings[1], "'FOUR' is not defined")
  local checked = t.command { t.real, "check", "s.lua", cwd = ran.folder }
  t.contains(checked.stdout, "warning  s/b1/size=4\n         " .. cases[1].warnings[1])
  t.contains(checked.stdout, "warning  s/b8/size=4\n         s.lua:8: check compares nothing")
end)

t.test("a name that the script knows may be absent gets no warning", function()
  local ran = t.run(t.real, [[
    local unpack = unpack or table.unpack
    local jit = jit
    if jit then print "jit" end
    if DEBUG then print "debug" end
    if not cache and type(setfenv) ~= "function" and bit32 == nil then cache = {} end
    count = (count or 0) + (LEVEL
      or 1)
    for _, name in ipairs { "absent" } do local _ = _G[name] end
    local function defines(p) return { TILE = p.tile } end
    local function setup(p)
      local block, more = p.block or 0, { block = p.block, k = p.k }
      if p.verbose then print(p.iterations or 3) end
      return { metrics = defines(p) }
    end
    benchmark "a" { axes = { how = { { by = "copy" }, { by = "kernel", block = 64 } } },
      where = function(p) return (p.block or 0) < 100 end, setup = setup }
    benchmark "b" { axes = { tile = { 1 }, k = { 1 } }, setup = setup }]])
  t.equal(ran.stderr, "")
  for _, case in ipairs(t.all_ok(ran)) do
    t.equal(case.warnings, {}, case.id)
  end
end)

t.test("run is called with no watch on its names, and a script's own stays in place", function()
  local ran = t.run(t.real, [[
    benchmark "a" { setup = function(p)
      return { clock = "manual", check = function() assert(true) end, run = function()
        assert(not getmetatable(p) and not getmetatable(_G) and not debug.gethook())
        return 1
      end }
    end }
    benchmark "b" { setup = function()
      setmetatable(_G, { __index = { seconds = 2 } })
      return { clock = "manual", run = function() return seconds end }
    end }]], { "--trust" })
  t.equal(t.all_ok(ran)[2].time.estimate_s, 2)
end)

t.test("a missing name that is like no other is still a warning where it is a value", function()
  local ran = t.run(t.sim, [[benchmark "b" { setup = function(p)
    if DEBUG then print(p.tile or 32) end
    return { metrics = function() return { a = threads_per_block, b = p.tile } end }
  end }]])
  local said = table.concat(ran.cases[1].warnings, "\n")
  t.equal(#ran.cases[1].warnings, 2, said)
  t.contains(said, "'threads_per_block' is not defined")
  t.contains(said, "no axis sets the parameter 'tile'")
end)

t.test("the kernels of the recipes that need --trust compile", function()
  need.program "nvcc"
  local checked = t.command { t.real, "check", "cub", "--trust" }
  t.contains(checked.stdout, "6 cases: 6 ok")
  for _, vector in ipairs { 2, 8 } do
    local script = [[benchmark "b" { setup = function()
      cuda.kernel { file = "rmsnorm.cu", name = "rmsnorm", defines = { BLOCK = 256, VECTOR = %d } }
      return {}
    end }]]
    local folder = t.folder { ["s.lua"] = script:format(vector) }
    t.contains(t.command { t.real, "check", "s.lua", cwd = folder }.stdout, "1 ok")
  end
end)

t.test("the bundled scripts give no warning about themselves", function()
  local checked = t.command { t.real, "check", "--filter", "*stream*" }
  assert(not (checked.stdout .. checked.stderr):find "warning", checked.stdout)
  t.equal(t.command({ t.real, "list" }).stderr, "")
end)
