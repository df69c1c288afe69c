-- What a script reads and loads by itself under --trust.
local need = require "need"
local t = require "testing"

local READERS = {
  'dofile "far/v.lua"',
  'loadfile "far/v.lua"()',
  'load(io.open("far/v.lua"):read "a")()',
  'load(io.lines "far/v.lua"())()',
  'load(io.input("far/v.lua"):read "a")()',
  'require "v"',
  'require "by_require"',
  'require "by_dofile"',
}

local SCRIPT = [[
package.path = "far/?.lua"
local function read() return %s end
local early = %s
benchmark "b" { axes = { k = { 1, 2 } }, setup = function()
  print "measured"
  return { metrics = { v = early or read() } }
end }]]

t.test("--resume measures again after an edit to a file that a trusted script read", function()
  for i, reader in ipairs(READERS) do
    -- At the top level or in setup, by turns; modules both ways, as Lua keeps those.
    local places = reader:find "by_" and { "read()", "nil" } or { i % 2 == 0 and "read()" or "nil" }
    for _, early in ipairs(places) do
      local folder = t.folder {
        ["near/s.lua"] = SCRIPT:format(reader, early),
        ["far/v.lua"] = "return 1",
        ["far/by_require.lua"] = 'return (require "v")',
        ["far/by_dofile.lua"] = 'return dofile "far/v.lua"',
      }
      local function run()
        return t.command { t.real, "run", "near/s.lua", "--trust", "--resume", "--out", "r.json",
          cwd = folder }
      end
      local function measured(ran) return select(2, ran.stderr:gsub("measured\n", "")) end
      t.equal(measured(run()), 2, reader)
      t.equal(measured(run()), 0, reader)
      t.write(folder .. "/far/v.lua", "return 2")
      run()
      t.equal(select(2, t.read(folder .. "/r.json"):gsub('"v":2', "")), 2, reader .. " " .. early)
    end
  end
end)

t.test("a file that was looked for and has since appeared counts too", function()
  local ran = t.run(t.real, [[benchmark "b" { setup = function()
    return { metrics = { found = io.open "extra" and 1 or 0 } } end }]], { "--trust" })
  t.write(ran.folder .. "/extra", "")
  t.command { t.real, "run", "s.lua", "--trust", "--resume", "--out", "r.json", cwd = ran.folder }
  t.contains(t.read(ran.folder .. "/r.json"), '"found":1')
end)

t.test("a file that cannot be read is an error at the script's line", function()
  for _, code in ipairs { 'io.lines "none"', 'dofile "none"', 'io.input "none"', "io.open()" } do
    local source = ('benchmark "b" { setup = function()\n%s\nend }'):format(code)
    local message = t.run(t.real, source, { "--trust" }).cases[1].message
    assert(message:find "^s%.lua:2: " and not message:find "runner", message)
  end
end)

local MODULE = [[
#include <lauxlib.h>
static int scaled(lua_State *L) {
    lua_pushnumber(L, FACTOR * luaL_checknumber(L, 1));
    return 1;
}
int luaopen_native(lua_State *L) {
    luaL_checkversion(L);
    lua_pushcclosure(L, scaled, 0);
    return 1;
}
]]

local HEADERS = "/usr/include/lua5.4/"

local function need_compiler()
  need.program "cc"
  need.program "nm"
  if not t.read(HEADERS .. "lua.h") then t.skip "no Lua headers" end
end

t.test("a native module loads under --trust, and counts for --resume", function()
  need_compiler()
  local folder = t.folder {
    ["native.c"] = MODULE,
    ["s.lua"] = [[local scaled = require "native"
      benchmark "b" { setup = function() return { metrics = { v = scaled(10) } } end }]],
  }
  for factor = 2, 3 do
    local built = t.command { "cc", "-shared", "-fPIC", "-I" .. HEADERS, "-DFACTOR=" .. factor,
      "native.c", "-o", "native.so", cwd = folder }
    t.equal(built.status, 0, built.stderr)
    local ran = t.command { t.real, "run", "s.lua", "--trust", "--resume", "--out", "r.json",
      cwd = folder }
    t.equal(ran.status, 0, ran.stderr)
    t.contains(t.read(folder .. "/r.json"), ('"v":%d0.0'):format(factor))
  end
  t.equal(t.command({ t.real, "run", "s.lua", cwd = folder }).status, 2)
end)

t.test("the program exports all of Lua's C API, and no function of its other libraries", function()
  need_compiler()
  local exported = {}
  for name in t.command({ "nm", "-D", "--defined-only", t.real }).stdout:gmatch " T ([%w_]+)" do
    exported[name] = true
  end
  local declared = 0
  for _, header in ipairs { "lua.h", "lauxlib.h", "lualib.h" } do
    for name in t.read(HEADERS .. header):gmatch "\nLUA%u*_API[^(;]*%((lua[%w_]+)%)" do
      assert(exported[name], name)
      exported[name], declared = nil, declared + 1
    end
  end
  assert(declared > 100, declared)
  for name in pairs(exported) do
    -- Reserved names are the C runtime's and the sanitizers'.
    assert(name:find "^_", name)
  end
end)
