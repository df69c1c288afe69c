-- `pack` and the files that only `check` or `metrics` loads.
local json = require "gpubench.json"
local t = require "testing"

local SCRIPT = [[benchmark "b" { axes = { n = { 1, 2 } }, setup = function(p)
  local y = cuda.alloc("u8", 1):fill(p.n)
  return { clock = "manual", run = function() return 1e-3 end, %s }
end }]]

local function pack(keys, ...)
  local files = { ["s.lua"] = SCRIPT:format(keys), log = "earlier" }
  for n = 1, 2 do
    files["want" .. n .. ".bin"], files["more" .. n .. ".lua"] = string.char(n), "return " .. n
  end
  local folder = t.folder(files)
  local ran = t.command { t.real, "pack", "s.lua", "--out", "p.lua", cwd = folder, ... }
  t.equal(ran.status, 0, ran.stderr)
  return folder, ran.stderr
end

t.test("files with computed names are packed, past comparisons that fail", function()
  local folder, said = pack [[
    check = function()
      assert(y:download()[0] == p.n)
      if y:download()[0] ~= p.n then error "wrong" end
      expect(y, (host.load(("want%d.bin"):format(p.n), "u8")))
    end,
    metrics = function() return { more = require("more" .. p.n) } end]]
  assert(not said:find "--add", said)
  local alone = t.folder { ["p.lua"] = t.read(folder .. "/p.lua") }
  local ran = t.command { t.sim, "run", "p.lua", "--format", "json", cwd = alone }
  local cases = json.decode(ran.stdout).cases
  for n = 1, 2 do
    t.equal({ cases[n].status, cases[n].metrics }, { "ok", { more = n } }, cases[n].message)
  end
end)

t.test("a check that cannot reach its end is told of, and has no effect", function()
  for body, why in pairs {
    ["while p.n do end"] = "it takes too long",
    ["return y:download()[0] == p.n"] = "it returned a failure",
    ['io.open("log", "w"):write(p.n)'] = "it writes a file",
    ['os.remove(p.n and "log")'] = "it calls os.remove",
  } do
    local folder, said = pack(("check = function() %s end"):format(body), "--trust")
    t.contains(said, why)
    t.contains(said, "name that file with --add")
    t.equal(t.read(folder .. "/log"), "earlier")
  end
end)
