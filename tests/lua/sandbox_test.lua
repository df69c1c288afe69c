-- The restricted environment, and scripts as people save them.
local t = require "testing"

local function try(code, more)
  local source = ('benchmark "b" { setup = function()\n%s\nreturn {} end }'):format(code)
  return t.run(t.real, source, more)
end

t.test("what needs --trust says so, and works with it", function()
  for _, code in ipairs {
    'io.open("made", "w"):close()',
    'os.execute "true"',
    'os.getenv "HOME"',
    'os.remove "none"',
    'dofile "m.lua"',
    'loadfile "m.lua"',
    "debug.getregistry()",
    "local _ = package.loadlib",
    "setmetatable({}, { __gc = function() end })",
    'collectgarbage "generational"',
  } do
    local files = { ["m.lua"] = "" }
    local refused = try(code, { files = files })
    t.contains(refused.cases[1].message, "s.lua:2: ")
    t.contains(refused.cases[1].message, "unless it is run with --trust")
    t.equal(t.read(refused.folder .. "/made"), nil)
    t.all_ok(try(code, { "--trust", files = files }))
  end
end)

t.test("the compiler writes no file for a script without --trust", function()
  local code =
    'cuda.kernel { source = "__global__ void k() {}", name = "k", options = "--time=made" }'
  local folder =
    t.folder { ["s.lua"] = ('benchmark "b" { setup = function() %s return {} end }'):format(code) }
  t.contains(t.command({ t.real, "check", "s.lua", cwd = folder }).stdout, "needs --trust")
  t.equal(t.read(folder .. "/made"), nil)
  t.equal(t.command({ t.real, "check", "s.lua", "--trust", cwd = folder }).status, 0)
  assert(t.read(folder .. "/made"))
end)

t.test("bytecode and the runner's modules are out of reach", function()
  local bytecode = string.dump(function() end)
  t.all_ok(
    try(
      [[
    assert(not load(string.dump(function() end), "b", "b"))
    assert(load "return io"() == io and load("return x", "c", "t", { x = 1 })() == 1)
    for _, name in ipairs { "io", "gpubench.process", "cli", "case", "compiled" } do
      assert(not pcall(require, name), name)
    end
    assert(getmetatable "" == nil and getmetatable(io) == nil)
    local class = {}
    assert(getmetatable(setmetatable({}, class)) == class and os.clock() and os.time())]],
      { files = { ["compiled.lua"] = bytecode } }
    )
  )
  t.contains(t.run(t.real, bytecode).stderr, "s.lua is Lua bytecode")
end)

t.test("what one script does to its libraries touches neither the runner nor the next", function()
  local ran = t.run(
    t.real,
    [[
    leaked, string.format, table.concat, math.floor = true, nil, nil, nil
    function string.twice(s) return s .. s end
    benchmark "b" { setup = function()
      collectgarbage "stop"
      return { metrics = { word = ("a"):twice() } }
    end }]],
    {
      "next.lua",
      files = {
        ["next.lua"] = [[benchmark "b" { setup = function()
        assert(not leaked and string.format and math.floor and not ("").twice)
        assert(collectgarbage "isrunning")
        return {}
      end }]],
      },
    }
  )
  t.equal(t.all_ok(ran)[1].metrics.word, "aa")
end)

t.test("modules load once, in the script's environment, and name their own lines", function()
  local files = {
    ["lib/count.lua"] = "loads = (loads or 0) + KiB return false",
    ["lib/init.lua"] = "return 7",
    ["loop.lua"] = 'require "loop"',
    ["bad.lua"] = "\n\nfor _ in pairs(nil) do end",
  }
  t.all_ok(try(
    [[
    assert(require "lib.count" == false and require "lib.count" == false and loads == 1024)
    assert(require "lib" == 7)]],
    { files = files }
  ))
  t.contains(
    try('require "loop"', { files = files }).cases[1].message,
    "module 'loop' requires itself"
  )
  t.contains(
    t.run(t.real, 'require "bad"', { files = files }).stderr,
    "gpubench: bad.lua:3: bad argument"
  )
end)

t.test("print goes to stderr, even under --trust", function()
  local ran = try('print("a", 1, nil) io.write "b\\n" io.flush()', { "--trust" })
  t.equal(ran.stderr, "a\t1\tnil\nb\n")
  assert(not ran.stdout:find "nil")
end)

local SCRIPT = [[
local scale = require "mód ule"
benchmark "größe" { axes = { x = { 0.5 }, s = { "é" } }, setup = function(p)
  cuda.kernel { file = "ké rnel.cu", name = "k" }
  return { metrics = { y = p.x * scale, line = select(2, pcall(function() error "" end)) } }
end }
]]

t.test("CRLF, a byte-order mark, #!, accents, spaces and a locale change nothing", function()
  local function run(save, start)
    local folder = t.folder {
      ["my dossiér/é s.lua"] = save((start or "-- plain\n") .. SCRIPT),
      ["my dossiér/mód ule.lua"] = save "-- a module\nreturn 2.5\n",
      ["my dossiér/ké rnel.cu"] = save '#include "hé ader.h"\n__global__ void k(T) {}\n',
      ["my dossiér/hé ader.h"] = save "#define T \\\n  int\n",
    }
    local env = { LC_ALL = "de_DE.UTF-8" }
    local ran = t.command {
      t.sim,
      "run",
      "my dossiér/é s.lua",
      "--format",
      "json",
      cwd = folder,
      env = env,
    }
    return ran.status == 0 and require("gpubench.json").decode(ran.stdout).cases
      or ran.stdout .. ran.stderr
  end
  local clean = run(function(text)
    return text
  end)
  t.equal(type(clean), "table", tostring(clean))
  t.equal(clean[1].id, "é s/größe/s=é/x=0.5")
  t.equal(clean[1].metrics, { y = 1.25, line = "my dossiér/é s.lua:5: " })
  local function windows(text)
    return "\xef\xbb\xbf" .. text:gsub("\n", "\r\n")
  end
  t.equal(run(windows), clean)
  t.equal(run(windows, "#!/usr/bin/env -S gpubench run\n"), clean)
  t.contains(
    run(function(text)
      return "\xff\xfe" .. text:gsub(".", "%0\0")
    end),
    "s.lua is saved as UTF-16"
  )
end)

t.test("Latin-1 is fine in a comment, and refused by name in an id", function()
  t.all_ok(try "-- caf\xe9")
  t.contains(t.run(t.real, 'benchmark "caf\xe9" {}').stderr, "save the script as UTF-8")
end)
