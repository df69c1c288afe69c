local json = require "gpubench.json"
local start = require "background"
local t = require "testing"

local function journal_ids(folder)
  local ids = {}
  for line in (t.read(folder .. "/r.json.journal") or ""):gmatch "([^\n]*)\n" do
    local id = json.decode(line).id
    assert(not ids[id], "the journal has a case twice")
    if id then ids[id] = true end
  end
  return ids
end

t.test("killed at 50 seeded moments, a run loses no finished case and doubles none", function()
  local total = 1260
  local folder = t.folder {
    ["s.lua"] = ([[
      benchmark "b" { axes = { k = range(1, %d) }, setup = function(p)
        print("began s/b/k=" .. p.k)
        local till = os.clock() + 3e-4
        while os.clock() < till or p.k > tonumber(os.getenv "LAST") do end
        return { metrics = { k = p.k } }
      end }]]):format(total),
  }
  local words = { t.real, "run", "s.lua", "--out", "r.json", "--resume", "--trust", cwd = folder }
  math.randomseed(50)
  local finished = {}
  for kill = 1, 51 do
    -- However late a kill comes on a busy machine, the run is still going.
    words.env = { LAST = kill <= 50 and 25 * kill or total }
    local job <close> = start(words)
    if kill <= 50 then
      -- One moment in five falls in the start-up, while the journal is being read.
      local cases = kill % 5 == 0 and 0 or math.random(1, 12)
      local till = math.random() * (cases == 0 and 0.02 or 0.001)
      for _ = 1, cases do
        job:wait_for "^began"
      end
      till = till + os.clock()
      repeat
      until os.clock() > till
      job:signal "KILL"
    end
    local status, output = job:finish()
    t.equal(status, kill <= 50 and 137 or 0)
    local now, previous = journal_ids(folder), nil
    for id in output:gmatch "began (%S+)" do
      assert(not finished[id], id .. " was measured again")
      assert(not previous or now[previous], "a finished case is not in the journal")
      previous = id
    end
    for id in pairs(finished) do
      assert(now[id], id .. " was lost")
    end
    finished = now
  end
  local results = json.decode(t.read(folder .. "/r.json"))
  t.equal({ results.complete, #results.cases }, { true, total })
  for k, case in ipairs(results.cases) do
    t.equal({ case.id, case.metrics.k }, { "s/b/k=" .. k, k })
  end
end)

local FILES = {
  ["s.lua"] = [[
    require "top"
    local function case(name, body)
      benchmark(name) { setup = function()
        print("ran " .. name)
        body()
        return { clock = "manual", run = function() return 1e-3 end }
      end }
    end
    case("plain", function() end)
    case("kernel", function() cuda.kernel { file = "k.cu", name = "k" } end)
    case("data", function() host.load("data.bin", "u8") end)
    case("module", function() require "late" end)
    case("again", function() require "late" end)]],
  ["top.lua"] = "",
  ["late.lua"] = "",
  ["k.cu"] = '#include "sub/a.h"\n__global__ void k() {}',
  ["sub/a.h"] = '#include "b.h"',
  ["sub/b.h"] = "",
  ["data.bin"] = "1234",
}
local ALL = "plain kernel data module again"

-- Gives the names of the cases that ran, and the command's answer.
local function rerun(folder, ...)
  local ran = t.command { t.stopped, "run", "s.lua", "--out=r.json", "--resume", cwd = folder, ... }
  local names = {}
  for name in ran.stderr:gmatch "ran (%w+)" do
    names[#names + 1] = name
  end
  return table.concat(names, " "), ran
end

t.test("only the cases that depend on a changed file are run again", function()
  local folder = t.folder(FILES)
  t.equal(rerun(folder), ALL)
  local before = json.decode(t.read(folder .. "/r.json"))
  t.equal(rerun(folder), "")
  local after = json.decode(t.read(folder .. "/r.json"))
  t.equal({ after.cases, after.devices[1].name }, { before.cases, before.devices[1].name })
  for _, change in ipairs {
    { "k.cu", "kernel" },
    { "sub/b.h", "kernel" },
    { "data.bin", "data" },
    { "late.lua", "module again" },
    { "top.lua", ALL },
    { "s.lua", ALL },
  } do
    t.write(folder .. "/" .. change[1], FILES[change[1]] .. "\n")
    t.equal(rerun(folder), change[2], change[1])
  end
end)

t.test("a file that appears, or now hides another, counts as a change", function()
  local folder = t.folder(FILES)
  os.remove(folder .. "/data.bin")
  t.equal(select(2, rerun(folder)).status, 1)
  t.equal(rerun(folder), "")
  t.write(folder .. "/data.bin", "1")
  t.equal(rerun(folder), "data")
  t.equal(rerun(folder, "--kernels", t.folder { ["sub/b.h"] = "// new" }), "kernel")
end)

t.test("options that change a measurement run it again, and others do not", function()
  local folder = t.folder(FILES)
  t.equal(rerun(folder, "--filter", "*/plain"), "plain")
  t.equal(rerun(folder, "--timeout", 99, "--precision", "0.5%"), "kernel data module again")
  t.equal(rerun(folder, "--repeat", 2), ALL)
  t.equal(#json.decode(t.read(folder .. "/r.json")).cases[1].time.repeats_s, 2)
  for _, flag in ipairs { "--seed=1", "--precision=1%", "--max-time=2", "--once" } do
    t.equal(rerun(folder, "--filter", "*/plain", flag), "plain", flag)
  end
end)

t.test("a case measured on another model of device is run again", function()
  local folder = t.folder(FILES)
  rerun(folder)
  local path = folder .. "/r.json.journal"
  t.write(path, (t.read(path):gsub('"models":{"cuda":"', "%0Another ")))
  t.equal(rerun(folder), "kernel")
end)

t.test("a timeout stands until its limit or its files change", function()
  local folder = t.folder {
    ["s.lua"] = 'benchmark "b" { timeout = 3, setup = function() print "ran b" require "m" end }',
    ["m.lua"] = "os.execute 'spend 10' while true do end",
  }
  t.equal(rerun(folder, "--trust"), "b")
  t.equal(rerun(folder, "--trust"), "")
  t.write(folder .. "/m.lua", "os.execute 'spend 10' repeat until false")
  t.equal(rerun(folder, "--trust"), "b")
  t.equal(rerun(folder, "--trust", "--timeout", 6), "b")
end)

t.test("a journal may be cut anywhere, or have a damaged line", function()
  local folder = t.folder {
    ["s.lua"] = FILES["s.lua"]:gsub('case%("kernel.*', 'case("other", print)'),
    ["top.lua"] = "",
  }
  rerun(folder)
  local path = folder .. "/r.json.journal"
  local whole = t.read(path)
  local header, first, second = whole:match "^.-\n().-\n().-\n()"
  for length, want in pairs {
    [0] = "plain other",
    [header - 5] = "plain other",
    [first - 2] = "plain other",
    [first - 1] = "other",
    [first + 30] = "other",
    [second - 1] = "",
  } do
    t.write(path, whole:sub(1, length))
    t.equal(rerun(folder), want, length .. " bytes")
    t.equal(rerun(folder), "")
  end
  t.write(path, whole:sub(1, header + 20) .. "\0\0\0" .. whole:sub(header + 24))
  t.equal(rerun(folder), "plain")
  t.write(path, "\xef\xbb\xbf" .. whole:gsub("\n", "\r\n"))
  t.equal(rerun(folder), "")
end)

t.test("a foreign or newer journal is refused, and left alone", function()
  for text, want in pairs {
    ["my notes\n"] = "is not a gpubench journal",
    ['{"format":"gpubench-journal","version":2}\n'] = "needs a newer gpubench",
  } do
    local folder =
      t.folder { ["s.lua"] = FILES["s.lua"], ["top.lua"] = "", ["r.json.journal"] = text }
    local _, ran = rerun(folder)
    t.equal({ ran.status, t.read(folder .. "/r.json.journal") }, { 2, text })
    t.contains(ran.stderr, want)
  end
end)

t.test("without --resume all is measured, and an unfinished journal is set aside", function()
  local folder = t.folder(FILES)
  local words = { t.sim, "run", "s.lua", "--out", "r.json", "--filter", "*/plain", cwd = folder }
  t.command(words)
  t.equal(t.command(words).stderr, "ran plain\n")
  local unfinished = t.read(folder .. "/r.json.journal"):match "^.-\n.-\n"
  t.write(folder .. "/r.json.journal", unfinished)
  t.contains(t.command(words).stderr, "r.json.journal.old\nran plain")
  t.equal(t.read(folder .. "/r.json.journal.old"), unfinished)
end)

t.test("a journal of version 1 resumes whole", function()
  local function kept(name) return t.read(t.source .. "/fixtures/journal1/" .. name) end
  local files = { ["k.cu"] = kept "k.cu", ["r.json.journal"] = kept "r.json.journal" }
  local ran = t.run(t.sim, kept "s.lua", { "--resume", files = files })
  t.equal(ran.stderr, "gpubench: resuming: 2 kept, 0 to measure\n")
  t.near(ran.cases[1].time.estimate_s, 0.5e-6, 1e-8)
  t.equal(ran.cases[2].status, "failed")
end)
