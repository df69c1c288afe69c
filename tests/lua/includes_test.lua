-- Which file an #include leads to under each compiler, and which it may lead to without --trust.
local confinement = require "bindings.sources.confinement"
local json = require "gpubench.json"
local nvcc = require "nvcc"
local t = require "testing"

local SECRET = "#hunter2\nhunter2 is the password\n"
local KERNEL = "\n__device__ char sized[VALUE];\n__global__ void k(char *c) { *c = sized[*c]; }\n"

-- The value is the size of a variable, which the simulated card reads from the real cubin.
local BENCHMARK = [[
benchmark %q { setup = function()
  local module = cuda.module { file = %q, kernels = "k", compiler = %q, %s }
  return { metrics = { value = #module:global("sized", "u8") } }
end }
]]

-- Each row is a kernel's first lines and its keys. "@" stands for the folder that holds `tree`, in
-- which the script is own/s.lua.
local function project(compiler, tree, rows)
  if compiler == "nvcc" then nvcc "sm_90" end
  tree["own/s.lua"] = ""
  local folder, script = t.folder(tree), {}
  for i, row in ipairs(rows) do
    script[i] = BENCHMARK:format("b" .. i, i .. ".cu", compiler, (row[2] or ""):gsub("@", folder))
    t.write(("%s/own/%d.cu"):format(folder, i), row[1]:gsub("@", folder) .. KERNEL)
  end
  t.write(folder .. "/own/s.lua", table.concat(script))
  return folder
end

local function run(folder, more)
  more = more or {}
  local words = { t.sim, "run", "own/s.lua", "--out", "r.json", table.unpack(more) }
  words.cwd, words.env = folder, more.env
  local ran = t.command(words)
  local text = t.read(folder .. "/r.json") or error(ran.stderr)
  local values = {}
  for i, case in ipairs(json.decode(text).cases) do
    values[i] = case.message or case.metrics.value
  end
  return values, text .. t.read(folder .. "/r.json.journal") .. ran.stdout .. ran.stderr
end

for _, compiler in ipairs { "nvrtc", "nvcc" } do
  t.test(compiler .. " shows nothing of a file outside the script's folders", function()
    local up = ("../"):rep(12)
    local rows = {
      { '#include "@/home/secret"' },
      { '#include "../home/secret"' },
      { "#include <" .. up .. "@/home/secret>" },
      { '#include "/usr/include/../..@/home/secret"' },
      { '#define NAME "@/home/secret"\n#/**/include NAME' },
      { '#include "link.h"' },
      { "", 'options = "--pre-include=@/home/secret"' },
      { '#include "secret"', 'include = "@/home"' },
      { "#include <secret>", 'options = "-I@/home"' },
      { '#include "@/home/config.h"' },
      { "#include <../home/config.h>", 'include = "@/own/../other"' },
    }
    local tree = { ["home/secret"] = SECRET, ["other/a.h"] = "" }
    tree["home/config.h"] = '#warning hunter2\n#define VALUE 7\n'
    local folder = project(compiler, tree, rows)
    t.command { "ln", "-s", "../home/secret", "own/link.h", cwd = folder }
    for _ = 1, 2 do -- the second time, from the cache
      local values, shown = run(folder)
      assert(not shown:find "hunter2", shown)
      for i, row in ipairs(rows) do
        t.contains(values[i], "is outside the script's folders", row[1])
      end
    end
    t.equal(run(folder, { "--trust", "--filter", "*b10" }), { 7 })
  end)

  t.test(compiler .. " does not quote the file that a #line names", function()
    local folder = project(compiler, { secret = SECRET }, {
      { '#line 2 "@/secret"\n#error planted' },
      { '#line 2 "@/secret"\nint planted = ;' },
    })
    local values, shown = run(folder)
    t.contains(values[1], "planted")
    t.contains(values[2], "expected an expression")
    assert(not shown:find "hunter2", shown)
  end)

  t.test(compiler .. " takes headers from a named folder outside", function()
    local folder = project(compiler, {
      ["lib/Eigen/Core"] = '// A\n/* long\nlicence */\n#ifndef CORE\n#include "src/a.h"\n#endif\n',
      ["lib/Eigen/src/a.h"] = '#include "../../b.inl"',
      ["lib/b.inl"] = "#define VALUE 3",
      ["store/c.h"] = "#define VALUE 4",
    }, {
      { "#include <Eigen/Core>", 'include = "@/lib"' },
      { '#include "c.h"', 'options = "-I@/lib"' },
      { '#include "../lib/b.inl"', 'include = "../lib"' },
      { '#include <cuda/std/cstdint>\n#if 0\n#include "@/store/c.h"\n#endif\n#define VALUE 5' },
    })
    t.command { "ln", "-s", "../store/c.h", "lib/c.h", cwd = folder }
    t.equal(run(folder), { 3, 4, 3, 5 })
  end)

  t.test(compiler .. " looks for a header that a macro names beside the including file", function()
    local folder = project(compiler, {
      ["own/h.h"] = "#define VALUE 1",
      ["own/inc/h.h"] = "#define VALUE 2",
      ["own/inc/later.h"] = "#define VALUE 2",
      ["own/sub/h.h"] = "#define VALUE 3",
      ["own/sub/a.h"] = "#include NAME",
      ["own/sub/test.h"] = '#if __has_include("a.h")\n#define VALUE 4\n#endif',
    }, {
      { '#define NAME "h.h"\n#include NAME', 'include = "inc"' },
      { '#define NAME "h.h"\n#include "sub/a.h"', 'include = "inc"' },
      { '#define NAME "../h.h"\n#include "sub/a.h"', 'include = "inc"' },
      { '#include "sub/test.h"' },
      { '#define NAME "later.h"\n#include "sub/a.h"', 'include = "inc"' },
    })
    t.equal(run(folder), { 1, 3, 1, 4, 2 })
    t.write(folder .. "/own/sub/h.h", "#define VALUE 6")
    t.write(folder .. "/own/sub/later.h", "#define VALUE 7")
    t.equal(run(folder, { "--resume" }), { 1, 6, 1, 4, 7 })
  end)
end

t.test("under nvcc, --kernels comes before the source's own folder for such a header", function()
  local folder = project("nvcc", {
    ["own/h.h"] = "#define VALUE 1",
    ["own/inc/h.h"] = "#define VALUE 2",
    ["new/h.h"] = "#define VALUE 3",
  }, { { '#define NAME "h.h"\n#include NAME', 'include = "inc"' } })
  t.equal(run(folder, { "--kernels", "new" }), { 3 })
end)

t.test("nvcc is held to the same in the headers that it includes by itself", function()
  local tree = { secret = SECRET, ["own/a/x"] = "", ["own/b/x"] = "", ["own/c/x"] = "" }
  local folder = project("nvcc", tree, {
    { "", 'include = "a"' },
    { "", 'include = "b"' },
    { "", [[defines = { _X = '1\r#include "@/secret"', VALUE = 1 }]] },
    { "", 'include = "c"' },
  })
  local leak = ('#include "%s/secret"\n'):format(folder)
  t.write(folder .. "/own/a/limits.h", leak .. "#include_next <limits.h>\n")
  t.write(folder .. "/own/b/limits.h", leak .. "#include <absent.h>\n")
  t.write(folder .. "/own/c/limits.h", "#include_next <limits.h>\n#define VALUE 2\n")
  local values, shown = run(folder)
  assert(not shown:find "hunter2", shown)
  t.contains(values[1], "is outside the script's folders")
  t.contains(values[2], "is outside the script's folders")
  t.equal({ values[3], values[4] }, { 1, 2 })
  t.write(folder .. "/own/c/limits.h", "#include_next <limits.h>\n#define VALUE 3\n")
  t.equal(run(folder, { "--resume", "--filter", "*b4" }), { 3 })
end)

t.test("nvcc takes headers from CPATH, and --resume sees it change", function()
  local folder = project("nvcc", {
    ["a/h.h"] = "#define VALUE 1",
    ["b/h.h"] = "#define VALUE 2",
    ["a/secret"] = SECRET,
    ["b/secret"] = SECRET,
  }, { { "#include <h.h>" }, { "#include <secret>" } })
  for value, name in ipairs { "/a", "/b" } do
    local values = run(folder, { "--resume", env = { CPATH = folder .. name } })
    t.equal(values[1], value)
    t.contains(values[2], "is outside the script's folders")
  end
end)

t.test("an NVRTC that lists no files is trusted only with sources that need none", function()
  local list = { unknown = true }
  t.contains(confinement.refusal({}, { name = "k.cu", open_ended = true }, list), "need --trust")
  t.equal(confinement.refusal({}, { name = "k.cu" }, list), nil)
  t.equal(confinement.refusal({ trust = true }, { name = "k.cu", open_ended = true }, list), nil)
end)

t.test("a mistake in an option is still told as such", function()
  local values = run(project("nvrtc", {}, {
    { "#include <cuda_fp16.h>", 'options = "--no-such-option"' },
    { "#include <cuda_fp16.h>", 'options = "-D1x"' },
    { "#include <cuda_fp16.h>", 'arch = "sm_1"' },
  }))
  t.contains(values[1], "no-such-option")
  t.contains(values[2], "1x")
  t.contains(values[3], "gpu-architecture")
end)
