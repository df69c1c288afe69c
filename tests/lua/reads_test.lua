-- The files that a compiler really read: --resume sees an edit to them, and a pack holds them.
local files = require "gpubench.files"
local json = require "gpubench.json"
local start = require "background"
local t = require "testing"

-- The value is the size of a variable, which the simulated card reads from the real cubin.
local BENCHMARK = [[
benchmark %q { axes = { pass = { 1, 2 } }, setup = function()
  print "measuring"
  local module = cuda.module { file = %q, kernels = "k", %s }
  return { metrics = { value = #module:global("sized", "u8") } }
end }
]]
local KERNEL = "\n__device__ char sized[VALUE];\n__global__ void k(char *c) { *c = sized[*c]; }\n"

-- Each is the kernel's first lines, its keys, and the header that defines VALUE.
local WAYS = {
  option = { '#include "a.h"', 'options = "-Iinc"', "scripts/inc/a.h" },
  two_words = { "#include <b.h>", 'options = { "--include-path", "inc" }', "kernels/inc/b.h" },
  nested = { "#include <outer.h>", 'options = "-I=inc"', "scripts/inc/deep/c.h" },
  angle = { "#include <d.h>", "", "kernels/d.h" },
  macro = { '#define NAME "e.h"\n#include NAME', "", "kernels/e.h" },
  defined = { "#include NAME", 'include = "lib", defines = { NAME = "<f.h>" }', "scripts/lib/f.h" },
  in_header = { '#include "sub/by_macro.h"', "", "kernels/g.h" },
  prelude = { "", 'options = "--pre-include=h.h"', "scripts/h.h" },
  prelude_by_option = { "", 'options = { "-Iinc", "-include", "i.h" }', "scripts/inc/i.h" },
}

local function project(ways)
  local tree, script = {
    ["scripts/inc/outer.h"] = '#include "deep/c.h"',
    ["kernels/sub/by_macro.h"] = '#define UP "../g.h"\n#include UP',
  }, {}
  for name, way in pairs(ways) do
    script[#script + 1] = BENCHMARK:format(name, name .. ".cu", way[2])
    tree["kernels/" .. name .. ".cu"] = way[1] .. KERNEL
    tree[way[3]] = "#define VALUE 3\n"
  end
  tree["scripts/s.lua"] = table.concat(script)
  return t.folder(tree)
end

-- Resumes, requires `value` of every case, and gives the number that were measured.
local function resume(folder, value, script)
  local words = { t.sim, "run", script or "scripts/s.lua", "--out", "r.json", "--resume" }
  words.cwd = folder
  local ran = t.command(words)
  local cases = json.decode(t.read(folder .. "/r.json") or error(ran.stderr)).cases
  assert(#cases > 0)
  for _, case in ipairs(cases) do
    t.equal(case.metrics and case.metrics.value, value, case.id .. " " .. (case.message or ""))
  end
  return select(2, ran.stderr:gsub("measuring\n", ""))
end

local function pack(folder, ...)
  local made = t.command { t.real, "pack", "scripts/s.lua", "--out", "p.lua", cwd = folder, ... }
  t.equal(made.status, 0, made.stderr)
  return t.folder { ["p.lua"] = t.read(folder .. "/p.lua") }, made.stderr
end

t.test("however a header was found, --resume sees its edit, in a remembered compile too", function()
  local folder = project(WAYS)
  t.equal(resume(folder, 3), 18)
  t.equal(resume(folder, 3), 0)
  for _, way in pairs(WAYS) do
    t.write(folder .. "/" .. way[3], "#define VALUE 5\n")
  end
  t.equal(resume(folder, 5), 18)
end)

t.test("however a header was found, the pack works alone", function()
  local alone, said = pack(project(WAYS))
  assert(not said:find "alone", said)
  t.equal(resume(alone, 3, "p.lua"), 18)
end)

t.test("in a pack, a header named like the toolkit's hides it only where it did", function()
  local folder = project {
    behind = { '#include "sub/by_macro.h"\n#include "sub/vector_types.h"', "", "kernels/g.h" },
    before = { "#include <nvrtc.h>", "", "kernels/nvrtc.h" },
  }
  t.write(folder .. "/kernels/sub/vector_types.h", "#include <library_types.h>\ncudaDataType d;")
  t.write(folder .. "/kernels/sub/library_types.h", "#error this is not the toolkit's")
  t.equal(resume(pack(folder, "--add", "sub/library_types.h"), 3, "p.lua"), 4)
end)

t.test("--resume sees a new header that hides the old one", function()
  local folder = project { b = { "#include <a.h>", 'options = { "-Ix", "-Iy" }', "kernels/y/a.h" } }
  resume(folder, 3)
  for value, name in ipairs { "scripts/y", "kernels/x", "scripts/x", "kernels" } do
    t.command { "mkdir", "-p", name, cwd = folder }
    t.write(("%s/%s/a.h"):format(folder, name), "#define VALUE " .. 10 + value)
    t.equal(resume(folder, 10 + value), 2, name)
  end
end)

t.test("a compile that failed is tried again once its header is there, or mended", function()
  local folder = project { b = WAYS.nested }
  os.remove(folder .. "/" .. WAYS.nested[3])
  resume(folder, nil)
  t.write(folder .. "/" .. WAYS.nested[3], "#define VALUE oops")
  resume(folder, nil)
  t.write(folder .. "/" .. WAYS.nested[3], "#define VALUE 7")
  resume(folder, 7)
end)

t.test("-I still finds the working folder, whose headers only --trust packs", function()
  local folder = project { b = { "#include <a.h>", 'options = "-Ihere"', "here/a.h" } }
  resume(folder, 3)
  t.equal(resume(folder, 3), 0)
  t.write(folder .. "/here/a.h", "#define VALUE 4")
  resume(folder, 4)
  local alone, said = pack(folder)
  t.contains(said, "does not work alone: it reads 1 file from this machine, first here/a.h")
  assert(not t.read(alone .. "/p.lua"):find "define VALUE")
  resume(pack(folder, "--trust"), 4, "p.lua")
end)

t.test("the toolkit's headers are not in the journal", function()
  local folder = project { b = { "#include <cuda_fp16.h>\n#include <d.h>", "", "kernels/d.h" } }
  resume(folder, 3)
  local journal = t.read(folder .. "/r.json.journal")
  t.contains(journal, "kernels/d.h")
  assert(not journal:find "cuda_fp16%.hpp", journal)
end)

t.test("a case compiles while another run has the card, and is kept as of that moment", function()
  local folder = project { b = WAYS.angle }
  resume(folder, 3)
  local uuid = json.decode(t.read(folder .. "/r.json")).devices[1].uuid
  local lock <close> = assert(files.open_shared(("%s/gpubench-%s.lock"):format(folder, uuid)))
  assert(files.lock(lock, "wait"))
  local words = { t.sim, "run", "scripts/s.lua", "--out", "r.json", cwd = folder }
  words.env = { GPUBENCH_LOCKS = folder }
  local job <close> = start(words)
  assert(job:wait_for "device 0 is in use")
  t.write(folder .. "/kernels/d.h", "#define VALUE 5\n")
  files.lock(lock, "release")
  t.equal(job:finish(), 0)
  t.equal(json.decode(t.read(folder .. "/r.json")).cases[1].metrics.value, 3)
  resume(folder, 5)
end)
