-- Runs that compare, and measure their suspects again.
local json = require "gpubench.json"
local t = require "testing"

-- speed.lua gives a case's seconds from its name and the number of times it has been set up.
local SCRIPT = [[
  local speed = require "speed"
  benchmark "b" { axes = { k = { "quiet", "it's *" } }, setup = function(p)
    local counter <close> = io.open("count" .. speed.side .. #p.k, "a+")
    counter:write "x"
    counter:seek "set"
    local seconds = p.k == "quiet" and 1e-3 or speed.seconds(#counter:read "a")
    print(speed.side .. " " .. p.k)
    return { clock = "manual", run = function() return seconds end }
  end }]]

local function speed(side, expression)
  return ("return { side = %q, seconds = function(n) return %s end }"):format(side, expression)
end

local function folder_with(new)
  return t.folder {
    ["s.lua"] = SCRIPT, ["old/speed.lua"] = speed("A", "1e-3"), ["new/speed.lua"] = speed("B", new),
  }
end

-- The clock is stopped, so the time allowed for settling never runs out.
local function run(folder, out, ...)
  local ran = t.command { t.stopped, "run", "s.lua", "--trust", "--out", out, cwd = folder, ... }
  ran.cases = (json.decode(t.read(folder .. "/" .. out) or "") or {}).cases
  return ran
end

local function a_b(folder, ...)
  return run(folder, "r.json", "--kernels=old", "--kernels=new", ...)
end

local function count(text, part) return select(2, text:gsub(part, "")) end

t.test("a suspect that was unlucky once is cleared, and a quiet case costs nothing more", function()
  local folder = folder_with "n == 1 and 1.06e-3 or 1e-3"
  local ran = a_b(folder)
  t.equal(ran.status, 0, ran.stdout)
  t.contains(ran.stdout, "2 same")
  t.equal({ count(ran.stderr, "A quiet"), count(ran.stderr, "B quiet") }, { 1, 1 })
  t.equal(#ran.cases[3].time.repeats_s, count(ran.stderr, "B it"))
  t.contains(t.command({ t.real, "compare", "r.json", cwd = folder }).stdout, "2 same")
  t.equal(a_b(folder_with "n == 1 and 1.06e-3 or 1e-3", "--settle=0").status, 1)
end)

t.test("a real change is confirmed in fresh processes, and a resumed run keeps them", function()
  local folder = folder_with "1.03e-3"
  local ran = a_b(folder)
  t.equal({ ran.status, #ran.cases[4].time.repeats_s }, { 1, 10 })
  t.contains(ran.stdout, "1 slower, 1 same")
  t.contains(ran.stderr, "B it's *\nB it's *\nA it's *\nA it's *\nB it's *")
  local again = a_b(folder, "--resume")
  t.equal({ again.status, again.cases }, { 1, ran.cases })
  t.equal(again.stderr, "gpubench: resuming: 22 kept, 0 to measure\n")
end)

t.test("a case that fails while it is settled fails the run", function()
  local ran = a_b(folder_with "n < 3 and 1.1e-3 or error 'flaky'")
  t.equal({ ran.status, ran.cases[4].status }, { 1, "failed" })
end)

t.test("--against measures the suspects again, and the printed command does", function()
  local folder = folder_with "n == 1 and 1.025e-3 or 1e-3"
  t.equal(run(folder, "base.json", "--kernels=old").status, 0)
  t.equal(run(folder, "new.json", "--kernels=new").status, 0)
  local shown = t.command({ t.real, "compare", "base.json", "new.json", cwd = folder }).stdout
  t.contains(shown, "1 unsure")
  local line = assert(shown:match "\n *gpubench (run [^\n]*)")
  local settled = t.command { "sh", "-c", t.quote(t.stopped) .. " " .. line, cwd = folder }
  t.equal({ settled.status, settled.stderr }, { 0, "B it's *\n" })
  t.contains(settled.stdout, "1 case: 1 same")

  t.write(folder .. "/new/speed.lua", speed("B", "1.05e-3"))
  local ran = run(folder, "r.json", "--kernels=new", "--against=base.json")
  t.equal({ ran.status, #ran.cases[1].time.repeats_s, #ran.cases[2].time.repeats_s }, { 1, 0, 10 })
  t.contains(ran.stdout, "Regression in 1 case")

  t.write(folder .. "/s.lua", (SCRIPT:gsub(', "it\'s %*"', "")))
  t.contains(run(folder, "r.json", "--kernels=old", "--against=base.json").stdout, "1 missing")
end)

t.test("--against refuses what it could not compare, before it measures", function()
  local folder = folder_with "1e-3"
  run(folder, "once.json", "--kernels=old", "--once")
  t.write(folder .. "/other.json", (t.read(folder .. "/once.json"):gsub('"s/b', '"t/b')))
  for cause, words in pairs {
    ["was it made with --once?"] = { "--against=once.json" },
    ["have no case in common"] = { "--against=other.json" },
    ["No such file"] = { "--against=absent.json" },
    ["would replace results"] = { "--against=once.json", "--out=once.json" },
    ["not both"] = { "--against=once.json", "--kernels=new" },
    ["--strict is for a comparison"] = { "--strict" },
  } do
    local ran = run(folder, "r.json", "--kernels=old", table.unpack(words))
    t.equal({ ran.status, count(ran.stderr, "quiet") }, { 2, 0 }, cause)
    t.contains(ran.stderr, cause)
  end
end)

t.test("an A/B run names each side's file, and is loud where both read the same", function()
  local folder = folder_with "1e-3"
  t.contains(a_b(folder).stdout, "speed.lua: old/speed.lua, then new/speed.lua.")
  os.rename(folder .. "/new/speed.lua", folder .. "/new/sped.lua")
  t.write(folder .. "/speed.lua", speed("A", "1e-3"))
  for _, shown in ipairs {
    a_b(folder).stdout,
    a_b(folder, "--format=csv").stderr,
    t.command({ t.real, "compare", "r.json", cwd = folder }).stdout,
  } do
    t.contains(shown, "NOTHING DIFFERS")
    t.contains(shown, "speed.lua: old/speed.lua, then speed.lua, as new has none; the same bytes.")
  end
end)

t.test("a resumed A/B run measures both sides of a case again, or neither", function()
  local folder = folder_with "1e-3"
  a_b(folder)
  t.write(folder .. "/new/speed.lua", speed("B", "1.001e-3"))
  t.contains(a_b(folder, "--resume").stderr, "0 kept, 4 to measure")
  t.contains(a_b(folder, "--resume").stderr, "4 kept, 0 to measure")
  local path = folder .. "/r.json.journal"
  t.write(path, (t.read(path):gsub('[^\n]*\n{"complete":true}\n{"complete":true}\n$', "")))
  t.equal(a_b(folder, "--resume").stderr:match "\n.*", "\nA it's *\nB it's *\n")
  t.contains(a_b(folder, "--resume").stderr, "4 kept, 0 to measure")
end)
