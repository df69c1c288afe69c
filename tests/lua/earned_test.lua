-- "Kept" and "complete" are said only where they hold, and no earlier work is lost.
local json = require "gpubench.json"
local start = require "background"
local t = require "testing"

local function read_json(path) return json.decode(t.read(path)) end

local ON_CARD = [[benchmark "b" { setup = function()
  print "ran"
  cuda.sync()
  return { clock = "manual", run = function() return 1e-3 end }
end }]]

t.test("a result from another driver or toolkit is not kept, nor labelled with this one", function()
  local folder = t.run(t.sim, ON_CARD).folder
  local path = folder .. "/r.json.journal"
  local journal = t.read(path)
  local function resumed(pattern, replacement)
    local text, count = journal:gsub(pattern, replacement)
    assert(count == 1, pattern)
    t.write(path, text)
    local ran = t.command { t.sim, "run", "s.lua", "--out=r.json", "--resume", cwd = folder }
    local warnings = read_json(folder .. "/r.json").cases[1].warnings
    return ran.stderr:match "%d kept" .. ": " .. table.concat(warnings)
  end
  t.equal(resumed('"driver":"', "%0older "), "0 kept: ")
  t.equal(resumed('"toolkit":"', "%0older "), "0 kept: ")
  t.contains(resumed('"uuid":"', "%0other"), "1 kept: kept from a run on another card")
  t.contains(resumed('"cards":', '"gone":'), "does not say which driver and toolkit")
end)

t.test("cases that read a file before and after an edit say which version they had", function()
  local ran = t.run(t.real, [[
    benchmark "b" { axes = { k = { 1, 2, 3 } }, setup = function(p)
      if p.k == 3 then return {} end
      local first = host.load("data.bin", "u8")[0]
      io.open("data.bin", "wb"):write("2"):close()
      return { metrics = { first = first } }
    end }]], { "--trust", files = { ["data.bin"] = "1" } })
  local changed = "data.bin changed during the run, and this case read version %d of 2"
  t.contains(table.concat(ran.cases[1].warnings), changed:format(1))
  t.contains(table.concat(ran.cases[2].warnings), changed:format(2))
  t.equal(ran.cases[3].warnings, {})
end)

local TWENTY = [[
  benchmark "b" { axes = { k = range(1, 20) }, setup = function(p)
    if p.k == 4 and os.getenv "HANG" then
      print "hanging"
      while true do end
    end
    return { metrics = { k = p.k } }
  end }]]

t.test("a finished run survives forgetting --resume, twice, and the note says how", function()
  local folder = t.folder { ["s.lua"] = TWENTY }
  local words = { t.real, "run", "s.lua", "--trust", "--out=r.json", cwd = folder }
  t.command(words)
  t.equal(t.command(words).stderr, "")
  t.equal(t.command({ "ls", cwd = folder }).stdout, "r.json\nr.json.journal\ns.lua\n")
  local notes = {}
  words.env = { HANG = 1 }
  for i = 1, 2 do
    local job <close> = start(words)
    job:wait_for "hanging"
    job:signal "INT"
    notes[i] = select(2, job:finish())
  end
  t.contains(notes[1], "the earlier r.json is kept as r.json.old")
  t.equal({ #read_json(folder .. "/r.json.old").cases, #read_json(folder .. "/r.json").cases },
    { 20, 3 })
  local aside = notes[1]:match "rename (%S+) to r.json.journal and repeat .* %-%-resume"
  assert(os.rename(folder .. "/" .. aside, folder .. "/r.json.journal"))
  words.env, words[#words + 1] = nil, "--resume"
  t.equal(t.command(words).stderr, "gpubench: resuming: 20 kept, 0 to measure\n")
end)

t.test("a narrower run keeps the journal of the wider one", function()
  local folder = t.run(t.real, TWENTY, { "--trust" }).folder
  local wide = t.read(folder .. "/r.json.journal")
  local ran =
    t.command { t.real, "run", "s.lua", "--trust", "--out=r.json", "--axis=k=1", cwd = folder }
  t.contains(ran.stderr, "rename r.json.journal.old")
  t.equal(t.read(folder .. "/r.json.journal.old"), wide)
end)

t.test("what a journal's name links to is left as it was", function()
  for _, precious in ipairs { "notes\n", "no line end", "" } do
    for _, how in ipairs { "-s", "-P" } do
      for _, flag in ipairs { "--resume", "--seed=0" } do
        local folder = t.folder { ["s.lua"] = TWENTY, precious = precious }
        t.command { "ln", how, "precious", "r.json.journal", cwd = folder }
        t.command { t.real, "run", "s.lua", "--trust", "--out=r.json", flag, cwd = folder }
        -- An empty file under that name is simply a journal with nothing in it yet.
        if precious ~= "" or how == "-s" then t.equal(t.read(folder .. "/precious"), precious) end
      end
    end
  end
  local folder = t.folder { ["s.lua"] = TWENTY }
  t.command { "ln", "-s", "absent", "r.json.journal", cwd = folder }
  t.equal(t.command({ t.real, "run", "s.lua", "--trust", "--out=r.json", cwd = folder }).status, 0)
  t.equal(t.read(folder .. "/absent"), nil)
end)

local function shard(folder, index, ...)
  local out = index .. ".json"
  local part = ("--shard=%d/3"):format(index)
  t.command { t.real, "run", "s.lua", "--trust", part, "--out", out, cwd = folder, ... }
end

local function merged(folder, ...)
  local ran = t.command { t.real, "report", "--out=all.json", cwd = folder, ... }
  return read_json(folder .. "/all.json").complete, ran.stderr
end

t.test("one shard is not the whole, until the others are merged in", function()
  local folder = t.folder { ["s.lua"] = TWENTY }
  for index = 0, 2 do
    shard(folder, index)
  end
  t.equal({ merged(folder, "1.json") }, { false, "gpubench: 2 shards missing: 0/3, 2/3\n" })
  os.rename(folder .. "/all.json", folder .. "/one.json")
  t.equal({ merged(folder, "one.json", "0.json", "2.json") }, { true, "" })
end)

t.test("shards of different plans do not add up to a complete run", function()
  local source = TWENTY:gsub("20", 'require "last"')
  local folder = t.folder { ["s.lua"] = source, ["last.lua"] = "return 9" }
  shard(folder, 0)
  shard(folder, 1)
  for _, flag in ipairs { "--axis=k=1,2,3", "--filter=*k=[1-6]", "--seed=5", "--once" } do
    shard(folder, 2, flag)
    local complete, notes = merged(folder, "0.json", "1.json", "2.json")
    t.equal(complete, false, flag)
    t.contains(notes, "different plans, which differ in " .. flag:match "[%l-]+")
  end
  t.write(folder .. "/last.lua", "return 6")
  shard(folder, 2)
  t.contains(select(2, merged(folder, "0.json", "1.json", "2.json")), "the scripts or their cases")
end)

t.test("a job that is suspended during a case measures that case again", function()
  local folder = t.folder { ["s.lua"] = [[
    benchmark "b" { setup = function()
      local is_first = not io.open "again"
      print("worker " .. io.open("/proc/self/stat"):read "n")
      while not io.open "again" do end
      return { metrics = { first = tostring(is_first) } }
    end }]] }
  local job <close> = start { t.real, "run", "s.lua", "--trust", "--out=r.json", cwd = folder }
  local both = job.pid .. job:wait_for("^worker"):sub(7)
  os.execute(("kill -STOP %s; touch %s/again; kill -CONT %s"):format(both, folder, both))
  t.equal(job:finish(), 0)
  t.equal(read_json(folder .. "/r.json").cases[1].metrics.first, "false")
end)

t.test("the clock of time limits leaves out a suspension and a freeze", function()
  local now, continued = 100, 0
  local process = { now = function() return now end }
  function process.continuations() return continued end
  local bytecode = require("gpubench.embedded").read "runner/lua/supervisor/clock.lua"
  local clock = load(bytecode, "clock", "b", { require = function() return process end })()
  local function after(seconds, signals)
    now, continued = now + seconds, continued + signals
    return { clock.now(), clock.suspensions() }
  end
  t.equal({ after(1, 0), after(2, 1), after(60, 0) }, { { 101, 0 }, { 101, 1 }, { 101, 2 } })
  t.equal(after(1, 0), { 102, 2 })
end)
