-- What was timed is what was checked: on lavapipe, on the simulated card and on the host.
local t = require "testing"
local verdicts = require "verdicts"
local vulkan_runs = require "vulkan_runs"

t.test("cheating shaders are caught, and honest ones pass", function()
  local more = { "--filter", "*api=vulkan*", "--max-time", "0.05", "--precision", "10%" }
  t.equal({ verdicts.judge(vulkan_runs.run(verdicts.SCRIPT, more)) }, { 19, 19 })
end)

-- The body of a setup, which begins on line 2.
local function case_of(body, ...)
  local script = ('benchmark "b" { setup = function()\n%s\nend }'):format(body)
  local ran = t.run(t.sim, script, { "--max-time", "0.01", ... })
  return assert(ran.cases[1], ran.stderr), ran
end

local COPY = [[
local x = cuda.alloc("f32", 99):fill("random", { min = 1, max = 2 })
local y, calls = cuda.alloc("f32", 99), 0
local case = { inputs = { x }, outputs = { y }, check = function() expect(y, x) end }
function case.run() y:copy_from(x) end
]]

t.test("the record has the verdict, the number of calls and the largest errors", function()
  local case = case_of [[
    local x, y = host.alloc("f64", 2):fill(4), host.alloc("f64", 2)
    return { clock = "host", inputs = { x }, outputs = { y },
      refill = function() x:fill(8) end,
      run = function() y[0], y[1] = x[0] + 0.5, x[1] - 1 end,
      check = function() expect(y, x, { rtol = 0, atol = 2 }) end }]]
  t.equal(case.error, { max_abs = 1, max_rel = 0.25, tolerance_used = 0.5 })
  assert(case.verified and case.verified_calls >= 64)
  t.equal(case_of(COPY .. "return case").error, { max_abs = 0, max_rel = 0, tolerance_used = 0 })
end)

t.test("nothing is verified by a check that compares nothing, nor under --once", function()
  local idle = case_of(COPY .. "case.check = function() end return case")
  t.equal({ idle.status, idle.verified }, { "ok" })
  local once = case_of(COPY .. "return case", "--once")
  t.equal({ once.checked, once.verified }, { true })
end)

t.test("without the keys check is called once, and without a check a doubt is a warning", function()
  local counted = case_of(COPY .. [[
    return { run = case.run, check = function() calls = calls + 1; expect(y, x) end,
      metrics = function() return { calls = calls } end }]])
  t.equal(counted.metrics.calls, 1)
  local lazy = case_of(COPY .. [[
    local other = cuda.alloc("f32", 99):fill(0)
    return { run = function() calls = calls + 1; (calls == 1 and y or other):copy_from(x) end }]])
  t.equal(lazy.status, "ok")
  t.contains(table.concat(lazy.warnings), "the first call wrote y, but with it poisoned again")
end)

t.test("metrics see the script's own data, and a patched input is not drawn again", function()
  local case = case_of(COPY .. [[
    local first, sorted = x:download()[7], cuda.alloc("f32", 9):fill "random"
    sorted:view(3, 1):fill(-1)
    case.inputs[2] = sorted
    case.check = function() expect(y, x); expect(sorted:view(3, 1), -1); calls = calls + 1 end
    case.metrics = function() return { moved = y:download()[7] - first, checks = calls } end
    return case]])
  t.equal(case.metrics, { moved = 0, checks = 1 }, case.message)
  assert(case.verified, case.unverified)
end)

t.test("views of any alignment are poisoned whole, and their neighbours never", function()
  local script = [[benchmark "b" {
    axes = { api = { "host", "cuda" }, first = range(0, 4), count = { 1, 3, 4, 6, 13 } },
    setup = function(p)
      local api = _ENV[p.api]
      local all, x = api.alloc("u8", 24):fill(7), api.alloc("u8", 24):fill "random"
      local y, input = all:view(p.first, p.count), x:view(5 - p.first, p.count)
      local poisons = {}
      local function reset()
        local poison = y:download()[0]
        poisons[poison] = true
        expect(all, function(i) return i >= p.first and i < p.first + p.count and poison or 7 end)
      end
      return { clock = "host", inputs = { input }, outputs = { y },
        reset = reset,
        metrics = function() assert(poisons[0xFF] and poisons[0x7B]); return {} end,
        run = function() y:copy_from(input) end,
        check = function() expect(y, input) end }
    end }]]
  for _, case in ipairs(t.all_ok(t.run(t.sim, script, { "--max-time", "0.001" }))) do
    assert(case.verified, case.id)
  end
end)

t.test("guards keep a buffer's alignment, and give way when memory is short", function()
  local case = case_of [[
    for _, n in ipairs { 1, 4095, 4096, 3 << 20 } do
      for _, api in ipairs { cuda, host } do
        assert(tostring(api.alloc("u8", n):pointer()):find "00$")
      end
    end
    collectgarbage()
    return { metrics = { bytes = #cuda.alloc("u8", cuda.device().free_memory - 8192) } }]]
  t.equal(case.status, "ok", case.message)
end)

t.test("each mistake in the keys is named, with its line", function()
  for _, row in ipairs {
    { "inputs = { 3 }", "inputs[1] must be a buffer, not 3" },
    { "outputs = { y, nil, x }", "outputs[2] must be a buffer or a bound function, not nil" },
    { "outputs = { x }", "outputs[1] is also inputs[1]; to work in place" },
    { "outputs = { y, y:view(98) }", "outputs[2] overlaps outputs[1]" },
    { "outputs = { gone }", "outputs[1]: this buffer was freed" },
    { "outputs = { y }", "outputs needs a check", unchecked = true },
    { "outputs = {}", "outputs must list what run writes" },
  } do
    local fields = row[1]:find "^inputs" and "outputs = { y }" or "inputs = { x }"
    local case = case_of(([[
      local x, y, gone = cuda.alloc("u8", 99), cuda.alloc("u8", 99), cuda.alloc("u8", 1)
      gone:free()
      return { run = print, %s %s,
        %s }]]):format(row.unchecked and "" or "check = print,", fields, row[1]))
    t.contains(case.message, "s.lua:5: " .. row[2])
  end
end)

t.test("what Python returns is verified, and a kept or unwritten array is caught", function()
  local module = [[
import numpy as np
kept = {}
def honest(x): return x * 2
def pair(x): return x * 2, float(x[0])
def same(x): return x
def keeps(x):
    if not kept: kept[0] = x * 2
    return kept[0]
def copies(x): return kept.setdefault(1, x * 2).copy()
def spoils(x):
    x *= 1.5
    return x * 2
]]
  local script = [[benchmark "b" {
    axes = { by = { "honest", "pair", "same", "keeps", "copies", "spoils" } },
    setup = function(p)
      local x = host.alloc("f32", 500):fill "random"
      local run = python.module { file = "m.py", arrays = "numpy" }:func(p.by):bind { args = { x } }
      return { clock = "host", run = run, inputs = { x }, outputs = { run }, check = function()
        local got = p.by == "pair" and run:result()[1] or run:result()
        if p.by == "pair" then assert(run:result()[2] == x[0]) end
        expect(got, function(i) return (p.by == "same" and 1 or 2) * x[i] end)
      end }
    end }]]
  local more = { "--trust", "--python", "/usr/bin/python3", "--max-time", "0.01" }
  more.files = { ["m.py"] = module }
  local cases = t.run(t.sim, script, more).cases
  for _, by in ipairs { "honest", "pair", "same" } do
    assert(cases["s/b/by=" .. by].verified, cases["s/b/by=" .. by].unverified)
  end
  t.contains(cases["s/b/by=keeps"].message, "call 2 wrote 500 wrong elements of its result")
  t.contains(cases["s/b/by=copies"].message, "on new data")
  t.contains(cases["s/b/by=spoils"].message, "x changed during call 1")
end)

t.test("a library's overrun names the line of the buffer, even of one that is freed", function()
  local script = [[benchmark "b" { axes = { freed = { false, true } }, setup = function(p)
    local memset = cuda.library { file = "/lib/x86_64-linux-gnu/libc.so.6",
      functions = { "void *memset(void *, int, size_t)" } }:func "memset"
    local bytes = host.alloc("u8", 101)
    memset:call { args = { bytes, 0, 104 } }
    if p.freed then bytes:free() end
    return {}
  end }]]
  for _, case in ipairs(t.run(t.sim, script, { "--trust" }).cases) do
    t.equal(case.message, "s.lua:4: this buffer of 101 u8 was overrun: a write reached 3 bytes \z
      past its end")
  end
end)

t.test("every format shows the verdict and the error, and losing it fails the gate", function()
  local body = COPY .. [[function case.check()
    local input = x:download()
    expect(y, function(i) return input[i] + 0.04 end, { rtol = 0, atol = 0.1 })
  end ]]
  local _, ran = case_of(body .. "return case", "--repeat", "2")
  local function gpubench(...) return t.command { t.real, cwd = ran.folder, ... } end
  for format, parts in pairs {
    md = { "verified", "40%" },
    html = { "verified", "40%" },
    csv = { "message,verified,max_abs_error,max_rel_error", ",true,0.04", ",0.4" },
    gbench = { '"verified":1', '"max_abs_error":0.04', '"tolerance_used":0.4' },
    xml = { "verified", "40%" },
  } do
    local file = "report." .. format
    local flag = format == "gbench" and { "--format", format } or { "--out", file }
    local report = gpubench("report", "r.json", table.unpack(flag))
    for _, part in ipairs(parts) do
      t.contains(t.read(ran.folder .. "/" .. file) or report.stdout, part, report.stderr)
    end
  end
  t.contains(ran.stdout, "verified)")
  t.contains(ran.stdout, "40%")
  local _, plain = case_of(body .. "case.inputs, case.outputs = nil return case")
  local new = plain.folder .. "/r.json"
  local compared = gpubench("compare", "r.json", new)
  t.equal(compared.status, 1)
  t.contains(compared.stdout, "the base was verified")
  t.equal(gpubench("compare", "r.json", new, "--allow-unchecked").status, 0)
  t.equal(gpubench("compare", new, "r.json").status, 0)
end)
