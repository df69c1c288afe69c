-- The rules of tests/support/layers.lua catch what they should.
local layers = require "layers"
local need = require "need"
local t = require "testing"

-- A small tree that keeps the rules, with these files added or replaced.
local function problems(planted)
  local files = {
    ["bindings/base/status.h"] = "#include <stdio.h>",
    ["bindings/base/status.c"] = '#include "bindings/base/status.h"',
    ["bindings/lua/scope.h"] = '#include "bindings/base/status.h"\n#include <lua.h>',
    ["runner/modules/json.c"] = "\nint json_open(lua_State *L) {}",
    ["runner/runner.c"] = '{"gpubench.json", json_open}',
    ["runner/lua/common/text.lua"] = 'require "gpubench.json"',
    ["runner/lua/report/init.lua"] = 'require("report." .. format)',
    ["runner/lua/report/csv.lua"] = 'require "common.text"',
    ["runner/lua/worker/init.lua"] = 'require "common.text"',
  }
  for path, text in pairs(planted) do
    files[path] = text
  end
  return layers.check(files)
end

local function against(path, other)
  return { path .. " uses " .. other .. ", against the layers" }
end

t.test("comments and strings are not dependencies", function()
  t.equal(problems {
    ["runner/lua/common/a.lua"] = [==[-- require "worker"
      --[[
      require "worker" ]] local a, b = 'require "worker"', [[require "worker"]] -- end]==],
    ["bindings/base/a.c"] = '/*\n#include <lua.h>\n*/ // "common.text"\nputs("#include <lua.h>");',
  }, {})
end)

t.test("a wrong require fails, however it is written", function()
  local path = "runner/lua/supervisor/plan.lua"
  for _, text in ipairs {
    'local worker = require "worker"',
    "print('\\'--') require('worker').serve()",
    "require [[worker]]",
    'pcall(require, "worker")',
    'require("worker." .. job)',
  } do
    t.equal(problems { [path] = text }, against(path, "runner/lua/worker/init.lua"), text)
  end
end)

t.test("names cross between C and Lua", function()
  local lua, c = "bindings/sources/load.lua", "bindings/lua/code.c"
  t.equal(problems { [lua] = 'require "gpubench.json"' }, against(lua, "runner/modules/json.c"))
  t.equal(problems { [c] = 'push(L, "common.text");' }, against(c, "runner/lua/common/text.lua"))
end)

t.test("a wrong include fails, however it is written", function()
  local path = "bindings/sources/files.c"
  for _, text in ipairs {
    '#include "bindings/lua/scope.h"',
    "#  include <bindings/lua/scope.h>",
    "char quote = '\"';\n#include \"../lua/scope.h\"",
  } do
    t.equal(problems { [path] = text }, against(path, "bindings/lua/scope.h"), text)
  end
end)

t.test("a cycle fails, also through a .c file or a computed name", function()
  t.equal(problems {
    ["bindings/base/clock.h"] = '#include "bindings/base/status.h"',
    ["bindings/base/status.c"] = '#include "clock.h"',
  }, { "a cycle: bindings/base/clock -> bindings/base/status -> bindings/base/clock" })
  local csv, init = "runner/lua/report/csv.lua", "runner/lua/report/init.lua"
  t.equal(
    problems { [csv] = 'require "report"' },
    { ("a cycle: %s -> %s -> %s"):format(csv, init, csv) }
  )
end)

t.test("a cycle of calls fails, though the files share one header", function()
  local include = '#include "bindings/base/status.h"\n'
  local planted = {
    ["bindings/base/status.c"] = include .. "int status_of(int x) {\n  return x.clock_now; }",
    ["bindings/base/clock.c"] = include .. "const char *clock_now(void) {\n  status_of(1); }",
  }
  t.equal(problems(planted), {})
  planted["bindings/base/status.c"] = planted["bindings/base/status.c"]
    .. "\nstatic const Table methods = { clock_now };"
  t.equal(
    problems(planted),
    { "a cycle: bindings/base/clock -> bindings/base/status -> bindings/base/clock" }
  )
end)

t.test("plain C must not reach Lua through a header that it may use", function()
  local c, h = "bindings/cuda/compile/cache.c", "bindings/sources/files.h"
  t.equal(
    problems { [c] = '#include "' .. h .. '"', [h] = "#include <lauxlib.h>" },
    { ("plain C reaches Lua: %s -> %s -> <lauxlib.h>"):format(c, h) }
  )
end)

t.test("a file in no layer fails, and so does a crowded folder", function()
  t.equal(problems { ["runner/lua/misc/a.lua"] = "" }, { "runner/lua/misc/a.lua is in no layer" })
  local crowd = {}
  for i = 1, 25 do
    crowd[("runner/core/timing/m%d.c"):format(i)] = ""
    crowd[("runner/core/timing/m%d.h"):format(i)] = ""
  end
  t.equal(problems(crowd), { "runner/core/timing has 25 modules: split it" })
end)

t.test("runner/ and bindings/ keep to the layers", function()
  need.checkout()
  local is_source = { c = true, h = true, cu = true, cuh = true, lua = true, py = true, js = true }
  local files = {}
  -- The headers in include/ are data: they stand in for the C library in users' kernels.
  local find = "find runner bindings -type f -not -path 'bindings/cuda/compile/include/*'"
  for path in t.command { "sh", "-c", find, cwd = t.tree }.stdout:gmatch "[^\n]+" do
    if is_source[path:match "%.(%w+)$"] then files[path] = t.read(t.tree .. "/" .. path) end
  end
  assert(files["runner/main.c"], "the sources were not found")
  local found = layers.check(files)
  assert(#found == 0, "\n" .. table.concat(found, "\n"))
end)
