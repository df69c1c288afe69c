-- Each format is read back by a program that is not ours.
local compare = require "compare"
local json = require "gpubench.json"
local need = require "need"
local records = require "records"
local report = require "report"
local t = require "testing"

local PYTHON = "/usr/bin/python3"

-- Runs `words` in a folder that holds `files`, and gives what it printed.
local function output_of(words, files)
  need.program(words[1])
  words.cwd, words.env = t.folder(files), { PYTHONUTF8 = 1 }
  local ran = t.command(words)
  t.equal(ran.status, 0, ran.stderr)
  return ran.stdout
end

local function read_csv(csv)
  local program = "import csv, json; "
    .. "print(json.dumps(list(csv.DictReader(open('r.csv', newline=''), strict=True))))"
  return json.decode(output_of({ PYTHON, "-c", program }, { ["r.csv"] = csv }))
end

-- One run that has every awkward text.
local function awkward_run()
  local all = records.results {}
  all.scripts = {}
  for i, words in ipairs(records.AWKWARD) do
    local one = records.awkward(words)
    table.move(one.cases, 1, 2, #all.cases + 1, all.cases)
    all.scripts[i] = one.scripts[1]
  end
  return all
end

t.test("an output's format comes from its name", function()
  t.equal({ report.format_of "a.b/r.JSON", report.format_of "r.md" }, { "json", "md" })
  t.contains(select(2, report.format_of "r.json/x"), "must end in .json, .csv, .md, .html or .xml")
end)

t.test("CSV has a row for each case and a column for each parameter", function()
  local rows = read_csv(report.render(records.sample(), "csv"))
  t.equal(#rows, 13)
  local row = rows[8]
  t.equal({ row.id, row.api, row.tile, row.n, row.estimate_s, row.speedup, row.device_name },
    { "s/gemm/api=tiled/tile=64", "tiled", "64", "", "1.6e-05", "1.25", "Test Card" })
  t.equal({ rows[10].estimate_s, rows[10].message }, { "", "s.lua:9: wrong\n  at [3]" })
  t.equal(rows[11].registers, "16")
end)

t.test("CSV keeps clashing names apart, and negative numbers numbers", function()
  local case = records.case("b", { id = -1, x = 1 / 3 }, 1, { metrics = { x = -2.5 } })
  local row = read_csv(report.render(records.results { case }, "csv"))[1]
  t.equal({ row.id, row["params.id"], tonumber(row.x), row["metrics.x"] },
    { case.id, "-1", 1 / 3, "-2.5" })
end)

t.test("text stays text in CSV, and never begins a formula", function()
  local rows = read_csv(report.render(awkward_run(), "csv"))
  for i, words in ipairs(records.AWKWARD) do
    local want = words:find "^ ?[-=+@]" and "'" .. words or words
    t.equal({ rows[2 * i - 1][want], rows[2 * i - 1].warnings, rows[2 * i].message },
      { want, want, want })
  end
  for title in pairs(rows[1]) do
    t.equal(title:find "^%s*[-=+@]", nil, title)
  end
end)

local function markdown_as_html(markdown)
  return output_of(
    { "cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough", "-e", "autolink", "r.md" },
    { ["r.md"] = markdown })
end

local function tags_of(html)
  local tags = {}
  for name in html:gmatch "<([!%w]+)" do
    tags[#tags + 1] = name
  end
  return table.concat(tags, " ")
end

t.test("Markdown has failures first, then tables with the fastest in bold", function()
  local html = markdown_as_html(report.render(records.sample(), "md"))
  assert(html:find("s.lua:9: wrong", 1, true) < html:find("<table>", 1, true))
  t.contains(html, '<td align="right"><strong>16.00 µs</strong></td>')
  t.equal(select(2, html:gsub("<table>", "")), 3)
end)

t.test("text stays text in Markdown", function()
  local function both(run)
    local names = { run.machine.host, "new" }
    local comparison = compare.runs(run, records.results {}, { names = names })
    return markdown_as_html(report.render(run, "md") .. "\n"
      .. report.render_comparison(comparison, "md"))
  end
  local plain = tags_of(both(records.awkward "plain"))
  local ENTITIES = { lt = "<", gt = ">", amp = "&", quot = '"' }
  for _, words in ipairs(records.AWKWARD) do
    local html = both(records.awkward(words))
    t.equal(tags_of(html), plain, words)
    local shown = html:gsub("\u{2060}", ""):gsub("&(%a+);", ENTITIES)
    t.contains(shown, ("<td>%s</td>"):format(words:match "^ *(.*)"))
    t.contains(shown, ("<p>%s</p>"):format(words:match "^ *(.*)"))
  end
end)

t.test("the JSON file is strict, has a line for each case, and keeps parameters exact", function()
  local run = records.sample()
  run.cases[1].params.x, run.cases[1].metrics = 1 / 3, { ["caf\xe9"] = "\xed\xa0\x80", y = 0 / 0 }
  local written = report.render(run, "json")
  local program = "import json; json.load(open('r.json'), parse_constant=lambda name: 1 / 0)"
  output_of({ PYTHON, "-c", program }, { ["r.json"] = written })
  t.equal(select(2, written:gsub('\n    {"id":', "")), 13)
  local pieces = {}
  local function write(piece) pieces[#pieces + 1] = piece end
  local rest = report.render(run, "json", { write = write })
  t.equal({ #pieces, table.concat(pieces) .. rest }, { 13, written })
  local back = json.decode(written)
  t.equal(back.cases[1].params, run.cases[1].params)
  t.near(back.cases[1].rates.bytes_per_s / run.cases[1].rates.bytes_per_s, 1, 1e-6)
end)

t.test("Google Benchmark's JSON has only measured rows, all in one unit", function()
  local run = records.sample()
  run.cases[1].metrics = { real_time = 0, error_occurred = 1, waves = 2, note = "text" }
  local rows = json.decode(report.render(run, "gbench")).benchmarks
  t.equal(#rows, 9)
  for _, row in ipairs(rows) do
    t.equal({ row.time_unit, row.cpu_time, row.threads, row.iterations },
      { "ns", row.real_time, 1, 400 })
  end
  t.equal({ rows[1].real_time, rows[1].waves, rows[1].error_occurred }, { 2625, 2 })
  t.contains(report.render(records.results {}, "gbench"), '"benchmarks": [')
end)

t.test("one id on two devices is two of Google Benchmark's names", function()
  local cases = { records.case("b", {}, 1), records.case("b", {}, 1, { device = 1 }) }
  local rows = json.decode(report.render(records.results(cases), "gbench")).benchmarks
  t.equal({ rows[1].name, rows[2].name }, { "s/b/device:0", "s/b/device:1" })
end)

t.test("Google Benchmark's compare.py sees a slowdown, and no failure as a speed-up", function()
  local script = "/usr/share/benchmark/compare.py"
  if not t.read(script) then t.skip "libbenchmark-tools is not installed" end
  local new = records.sample()
  new.cases[3].time = records.time(181.5e-6 * 10)
  new.cases[7] = records.failed("gemm", { api = "cublas" }, "failed", "wrong")
  local printed = output_of({ PYTHON, "-B", script, "--no-color", "benchmarks", "a", "b" },
    { a = report.render(records.sample(), "gbench"), b = report.render(new, "gbench") })
  t.equal(printed:match "s/scale/block=128/n=16000000 +(%S+)", "+9.0000")
  t.equal(printed:match "s/gemm/api=tiled/tile=64 +(%S+)", "+0.0000")
  t.equal(printed:find "cublas", nil)
end)
