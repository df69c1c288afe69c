-- A benchmark's `reference` gives the right answer, so that no check need be written.
local t = require "testing"
local verifying = require "verifying"

-- `ways` is Lua for a table of functions that change the doubling case. The first is the reference.
local function rivals(names, ways, keys, more)
  local script = ([[benchmark "b" { axes = { by = { "%s" } }, reference = { by = "%s" }, %s
    setup = function(p)
      %s case.check = nil
      ;(({ %s })[p.by] or function() end)()
      return case
    end }]]):format(table.concat(names, '", "'), names[1], keys or "", verifying.DOUBLING, ways)
  return verifying.run(script, more)
end

local function names_of(rows)
  local names = {}
  for i, row in ipairs(rows) do
    names[i], row[1] = row[1], "by=" .. row[1]
  end
  return names
end

local function judge(ways, rows, keys)
  local ran = rivals(names_of(rows), ways, keys)
  verifying.judge(ran, rows)
  return ran
end

t.test("rivals are held to the reference, on its data and on new data", function()
  local ran = judge([[
    close = function() twice = function(i) return 2.000004 * x[i] end end,
    wrong = function() twice = function(i) return i == 9 and 0 or 2 * x[i] end end,
    remembers = function()
      local values = {}
      for i = 0, 63 do values[i] = 2 * x[i] end
      twice = function(i) return values[i] end end,
    other_data = function() x:fill "random" end,
    other_place = function() x, y = cuda.alloc("f32", 64):fill "normal", cuda.alloc("f32", 64)
      case.inputs, case.outputs = { x }, { y }
      function case.run() local h = x:download(); y:fill(function(i) return 2 * h[i] end) end end,
    other_type = function() x = x:convert "bf16"; case.inputs = { x } end,
    in_place = function() function case.reset() y:copy_from(x) end
      twice = function(i) return 2 * y[i] end end,
    own_check = function() function case.check() return "mine" end end,
  ]], {
    { "plain", "reference" },
    { "same", "verified" },
    { "close", "verified" },
    { "wrong", "failed", "y differs from the reference (by=plain): element 9 is 0" },
    { "remembers", "failed", "on new data" },
    { "other_data", "verified" },
    { "other_place", "verified" },
    { "other_type", "verified" },
    { "in_place", "verified" },
    { "own_check", "failed", "mine" },
  })
  t.equal({ ran.cases[1].checked, ran.cases[2].checked, ran.cases[1].unverified }, { false, true })
  t.equal(ran.cases[2].error, { max_abs = 0, max_rel = 0, tolerance_used = 0 })
  local used = ran.cases[3].error.tolerance_used
  assert(used > 0.01 and used < 0.04, used)
end)

t.test("a tolerance in the benchmark replaces the default", function()
  local off = "off = function() twice = function(i) return 2 * x[i] + 0.01 end end"
  judge(off, { { "plain", "reference" }, { "off", "verified" } }, "tolerance = { atol = 0.02 },")
  judge(off, { { "plain", "reference" }, { "off", "failed", "(rtol 0.5, atol 0)" } },
    "tolerance = { rtol = 0.5, atol = 0 }, where = function() return true end,")
end)

t.test("the reference's boundary counts, and its holes do not", function()
  judge([[
    plain = function() y[0] = 5; function case.run() for i = 1, 40 do y[i] = twice(i) end end end,
    same = function() y[0] = 5; function case.run() for i = 1, 40 do y[i] = twice(i) end end end,
    fills = function() function case.run() y:fill(twice); y[0] = 5 end end,
    short = function() y[0] = 5; function case.run() for i = 1, 39 do y[i] = twice(i) end end end,
    edge = function() function case.run() for i = 1, 40 do y[i] = twice(i) end end end,
  ]], {
    { "plain", "reference" },
    { "same", "verified" },
    { "fills", "verified" },
    { "short", "failed", "element 40 is NaN (never written?)" },
    { "edge", "failed", "element 0 is NaN (never written?), wanted 5" },
  })
end)

t.test("a reference that does not work verifies nothing, and costs no rival its time", function()
  for way, message in pairs {
    ["error 'no luck'"] = "the reference (by=plain) failed: s.lua:",
    ["skip 'no room'"] = "the reference (by=plain) was skipped: no room",
    ["function case.run() error 'late' end"] = "failed: s.lua:9: late",
    ["function case.run() end"] = "failed: outputs[1] is among the outputs, but run does not",
  } do
    local ran = rivals({ "plain", "rival" }, ("plain = function() %s end"):format(way))
    verifying.judge(ran, { { "by=rival", "ok", message } })
    assert(ran.cases[2].time and ran.cases[1].status ~= "ok", way)
  end
  local nan = "function() twice = function() return 0 / 0 end end"
  judge(("plain = %s, rival = %s"):format(nan, nan),
    { { "plain", "reference" }, { "rival", "checked", "gives only NaN for y" } })
end)

t.test("rivals that do not pair are told how", function()
  judge([[
    inputs = function() case.inputs[2] = host.alloc("u8", 1):fill(0) end,
    outputs = function() case.outputs = { y:view(0, 32), y:view(32) } end,
    length = function() case.outputs = { y:view(1) } end,
    kind = function() case.inputs = { host.alloc("i32", 64):fill(0) } end,
    none = function() case.inputs, case.outputs = nil end,
  ]], {
    { "plain", "reference" },
    { "inputs", "failed", "this case has 2 inputs and the reference (by=plain) has 1" },
    { "outputs", "failed", "this case has 2 outputs and the reference (by=plain) has 1" },
    { "length", "failed", "outputs[1] does not pair: it has 63 elements, and the reference" },
    { "kind", "failed", "inputs[1] does not pair: it is i32" },
    { "none", "failed", "setup must return the outputs to compare" },
  })
end)

local function declared(keys, ...)
  local script = ([[benchmark "b" { %s, setup = function(p)
    %s case.check = nil
    twice = function(i) return (p.n or 1) * x[i] end
    return case end }]]):format(keys, verifying.DOUBLING)
  return verifying.run(script, { ... })
end

t.test("a case's reference agrees with it on the parameters that both have", function()
  local keys = [[reference = { by = "plain" },
    axes = { n = { 2, 3 }, way = { { by = "plain" }, { by = "tiled", tile = { 8, 16 } } } }]]
  verifying.judge(declared(keys), { { "n=3/tile=16", "verified" }, { "n=2/tile=8", "verified" } })
  local ran = declared(keys, "--axis", "n=7", "--axis", "by=tiled", "--filter", "*tile=8")
  verifying.judge(ran, { { "by=tiled/n=7/tile=8", "verified" } })
end)

t.test("a reference that matches no case, or several, is one clear message", function()
  local axes = "axes = { n = { 2, 3 }, by = { 'plain', 'fast' } }, "
  for keys, message in pairs {
    ["reference = { by = 'plane' }"] = "no case has the reference's by=plane",
    ["reference = { bye = 'plain' }"] = "did you mean 'by'?",
    ["tolerance = { atol = 1 }"] = "'tolerance' is for a reference",
    ["reference = { n = 2 }, tolerance = { atol = -1 }"] = "at least 0",
  } do
    t.contains(declared(axes .. keys).stderr, message)
  end
  local plain = "reference = { by = 'plain' }, "
  local lacking = "where = function(p) return p.by == 'fast' or p.n == 2 end"
  verifying.judge(declared(axes .. plain .. lacking), {
    { "by=fast/n=2", "verified" },
    { "by=fast/n=3", "failed", "this case has no reference" },
  })
  local several = "axes = { a = { { by = 'plain', k = { 1, 2 } }, { by = 'fast' } } }"
  verifying.judge(declared(plain .. several), {
    { "by=fast", "failed", "several cases, such as by=plain/k=1 and by=plain/k=2" },
  })
end)

t.test("a search needs no check, and a wrong choice cannot win it", function()
  local folder = t.folder { ["s.lua"] = ([[benchmark "b" {
    axes = { k = range(1, 12) }, tune = { "k" }, reference = { k = 12 },
    setup = function(p)
      %s
      local run = case.run
      case.check, case.clock = nil, "manual"
      function case.run() run(); y[5] = p.k < 4 and 0 or y[5]; return p.k * 1e-3 end
      return case
    end }]]):format(verifying.DOUBLING) }
  local ran = t.command { t.sim, "tune", "s.lua", "--budget", "12", cwd = folder }
  t.contains(ran.stdout, "best: k=4,", ran.stderr)
end)

t.test("--once compares the one call, and check pairs the inputs without a card", function()
  local ways = [[wrong = function() twice = math.abs end,
    unpaired = function() case.inputs = {} end]]
  local ran = rivals({ "plain", "same", "wrong", "unpaired" }, ways, "", { "--once" })
  verifying.judge(ran, { { "by=same", "checked" }, { "by=wrong", "failed", "differs from" } })
  local checked = t.command { t.real, "check", "s.lua", cwd = ran.folder }
  t.contains(checked.stdout, "this case has 0 inputs and the reference (by=plain) has 1")
  t.contains(checked.stdout, "3 ok, 1 failed")
end)
