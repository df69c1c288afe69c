local compare = require "compare"
local json = require "gpubench.json"
local merge = require "results.merge"
local records = require "records"
local report = require "report"
local results = require "results"
local t = require "testing"

local FORMATS = { "terminal", "json", "csv", "md", "html", "gbench" }
local CLEAN = report.render(records.sample(), "json")

local function problem_of(text)
  return select(2, results.parse(text))
end

local function changed(edit)
  local record = json.decode(CLEAN)
  edit(record)
  return json.encode(record)
end

t.test("a result file names the release and the commit that --version does", function()
  local machine = t.run(t.sim, 'benchmark "b" { setup = function() return {} end }').results.machine
  local said = t.command({ t.sim, "--version" }).stdout
  t.equal({ machine.gpubench, machine.gpubench_commit }, { "0.3.0", said:match "commit (%x+)" })
end)

-- Written by release 0.1.0 on an H200. It is never to be written again: every release must open it.
t.test("a version 1 file from a real run opens, and renders in every format", function()
  local record = assert(results.read(t.source .. "/fixtures/version1.json"))
  t.equal({ #record.cases, record.devices[1].name }, { 38, "NVIDIA H200" })
  for _, format in ipairs(FORMATS) do
    t.contains(report.render(record, format), "graph_launch/launch")
  end
  t.contains(report.render(record, "terminal"), "6.284 µs  ±0.78%  166.9 G/s")
end)

t.test("a file that was reformatted or saved on Windows reads the same", function()
  local want = results.parse(CLEAN)
  t.equal(report.render(want, "json"), CLEAN)
  for _, text in ipairs {
    "\xef\xbb\xbf" .. CLEAN, CLEAN:gsub("\n", "\r\n") .. "\r\n", json.encode(want, true),
    CLEAN:gsub('(": ?%d+)([,}\n])', "%1.0%2"),
    json.encode(want), (CLEAN:gsub("(%d)%.0%f[,%s}]", "%1"):gsub("/", "\\/")),
  } do
    t.equal(report.render(results.parse(text), "terminal"), report.render(want, "terminal"))
    t.equal(results.parse(text), want)
  end
end)

t.test("a file that cannot be read gets a message that names the cause", function()
  for cause, text in pairs {
    ["is empty"] = " \n",
    ["UTF-16"] = "\xff\xfe" .. CLEAN:gsub(".", "%0\0"),
    ["which is the JSON that --out"] = "id,time\n",
    ["not valid JSON: line 2"] = "{\n  format = 1 }",
    ["Google Benchmark"] = report.render(records.sample(), "gbench"),
    ['its format is "other"'] = '{"format": "other"}',
    ['has no "format"'] = "{}",
    ["has version 2, and this gpubench reads up to version 1"] = changed(function(record)
      record.version, record.cases = 2, "changed"
    end),
    ["cases should be present"] = changed(function(record) record.cases = nil end),
    ["cases[1].time.estimate_s should be a number above 0"] = changed(function(record)
      record.cases[2].time.estimate_s = 0
    end),
    ["s/scale/block=128/n=100000 is there twice"] = changed(function(record)
      record.cases[2] = record.cases[1]
    end),
  } do
    t.contains(problem_of(text), cause)
  end
  for length = 1, #CLEAN - 2, 37 do
    t.contains(problem_of(CLEAN:sub(1, length)), "cut short")
  end
  t.contains(select(2, results.read(t.folder())), "Is a directory")
end)

t.test("keys of later releases are kept, and those that a file may lack are filled in", function()
  local record = results.parse [[{ "format": "gpubench-results", "version": 1, "later": [1],
    "cases": [{ "id": "dir/s/b/n=1/x=a", "status": "ok", "newer": true }] }]]
  t.equal({ record.cases[1].script, record.cases[1].benchmark }, { "dir/s", "b" })
  local back = json.decode(report.render(record, "json"))
  t.equal({ back.later, back.cases[1].newer, back.complete }, { { 1 }, true, true })
end)

t.test("whatever value is replaced, the file is refused or every format renders it", function()
  local function slots_of(node, slots)
    for key, value in pairs(node) do
      slots[#slots + 1] = { node, key }
      if type(value) == "table" then slots_of(value, slots) end
    end
    return slots
  end
  local record = json.decode(CLEAN)
  record.cases = { record.cases[7], record.cases[9], record.cases[10], record.cases[11] }
  record.cases[1].time.quantiles_s, record.cases[2].time.quantiles_s = { 1e-5, 3e-5 }, nil
  record.cases[1].time.repeats_s, record.options.shard = { 1e-5, 3e-5 }, "0/2"
  record.cases[1].telemetry, record.cases[1].variant = { sm_clock_hz = 1e9 }, 1
  local original, refused = json.encode(record), 0
  for _, slot in ipairs(slots_of(record, {})) do
    local node, key = slot[1], slot[2]
    local kept = node[key]
    for _, value in ipairs { "", -1.5, 1e308, true, { 1 }, {}, "nil" } do
      node[key] = value ~= "nil" and value or nil
      local read = (value ~= "nil" or type(key) == "string") and results.parse(json.encode(record))
      refused = refused + (read and 0 or 1)
      if read then
        report.render_comparison(compare.runs(read, results.parse(original)), "md")
        report.render_comparison(compare.variants(read), "terminal")
        for _, format in ipairs(FORMATS) do
          report.render(read, format)
        end
        merge { { path = "a", results = read }, { path = "b", results = results.parse(original) } }
      end
    end
    node[key] = kept
  end
  assert(refused > 300, refused)
end)

-- The sample cut into shards as `run` does it, each from a node of its own.
local function shards(count)
  local sources = {}
  for index = 0, count - 1 do
    local run, cases = results.parse(CLEAN), {}
    table.sort(run.cases, function(a, b) return a.id < b.id end)
    for i = index + 1, #run.cases, count do
      cases[#cases + 1] = run.cases[i]
    end
    run.cases, run.options.shard, run.machine.host = cases, index .. "/" .. count, "node" .. index
    run.devices[1].uuid = "GPU-" .. index
    sources[index + 1] = { path = index .. ".json", results = run }
  end
  return sources
end

local function reread(path, record)
  return { path = path, results = results.parse(report.render(record, "json")) }
end

t.test("shards merge into what one run gives, in any order and number", function()
  local want = report.render(records.sample(), "terminal")
  for _, count in ipairs { 2, 3, 20 } do
    local sources = shards(count)
    sources[1], sources[count] = sources[count], sources[1]
    local merged, notes = merge(sources)
    t.equal({ merged.complete, notes, #merged.parts }, { true, {}, count })
    t.equal(merged.options, { seed = 1 })
    t.equal(merged.parts[1].devices[1].uuid, "GPU-" .. count - 1)
    t.equal(report.render(merged, "terminal"):match "^.-s/attributes", want:match "^.-s/attributes")
    t.equal(#merged.cases, 13)
  end
end)

t.test("a missing shard is named, until it is merged in too", function()
  local sources = shards(4)
  local some, notes = merge { sources[1], sources[3] }
  t.equal({ some.complete, notes }, { false, { "2 shards missing: 1/4, 3/4" } })
  local all = merge { reread("some.json", some), sources[2], sources[4], shards(4)[1] }
  t.equal({ all.complete, #all.cases, #all.parts }, { true, 13, 4 })
end)

t.test("an interrupted shard and a changed script are named", function()
  local sources = shards(2)
  sources[2].results.complete, sources[2].results.scripts[1].source = false, "-- edited"
  local merged, notes = merge(sources)
  t.equal(notes, { "1.json is from a run that did not finish", "1.json has another version of s" })
  t.equal({ merged.complete, #merged.scripts }, { false, 2 })
end)

local function run_of(path, case, card)
  return reread(path, records.results({ case }, nil, { devices = { records.card(card) } }))
end

t.test("a rerun replaces a failure, a skip replaces nothing, and two times are refused", function()
  local function status_after(...)
    local sources = {}
    for i, case in ipairs { ... } do
      sources[i] = run_of(i .. ".json", case)
    end
    local merged, notes = merge(sources)
    return merged and #merged.cases == 1 and merged.cases[1].status or notes[1]
  end
  local ok, failed = records.case("b", {}, 1), records.failed("b", {}, "failed", "wrong")
  t.equal(status_after(failed, ok), "ok")
  t.equal(status_after(ok, failed), "failed")
  t.equal(status_after(ok, records.failed("b", {}, "skipped", "no card")), "ok")
  t.equal(status_after(ok, ok), "ok")
  t.contains(status_after(ok, records.case("b", {}, 2)), "1.json and 2.json both have a time")
end)

t.test("another model of card gets an index of its own", function()
  local merged, notes = merge {
    run_of("a", records.case("b", { n = 1 }, 1)),
    run_of("b", records.case("b", { n = 1 }, 2), { name = "Other" }),
    run_of("c", records.case("b", { n = 2 }, 2), { name = "Other" }),
  }
  t.equal({ merged.cases[1].device, merged.cases[2].device, merged.cases[3].device }, { 0, 1, 1 })
  t.equal({ #merged.devices, merged.devices[2].name, merged.devices[2].index }, { 2, "Other", 1 })
  t.equal(notes[1], "b: device 0, Other, is device 1 here")
end)
