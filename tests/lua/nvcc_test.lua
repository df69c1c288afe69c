-- compiler = "nvcc", with the real nvcc.
local allowed = require "bindings.sources.nvcc_options"
local json = require "gpubench.json"
local t = require "testing"

local KERNEL = "__global__ void k(float *out) { *out = 1; }\n"

local function call(keys) return ('cuda.kernel { compiler = "nvcc", %s }'):format(keys) end

local function script_of(body)
  return ('benchmark "b" { setup = function() %s return {} end }'):format(body)
end

-- Each row is the body of a setup and a part of the message that it must fail with.
local function refused(files, rows)
  local script, folder = {}, t.folder(files)
  for i, row in ipairs(rows) do
    script[i] = script_of(row[1]):gsub('"b"', '"' .. i .. '"', 1)
  end
  t.write(folder .. "/s.lua", table.concat(script, "\n"))
  local said = t.command { t.real, "check", "s.lua", cwd = folder }.stdout
  for i, row in ipairs(rows) do
    local message = (said .. "$"):match(("failed +s/%d\n(.-)\n%%S"):format(i))
    t.contains(message, ("s.lua:%d: "):format(i), row[1])
    t.contains(message, row[2], row[1])
    assert(not message:find "gpubench[_-]" and not message:find(row.never or "\0"), message)
  end
end

t.test("a whole program gives its kernels under every kind of name", function()
  local ran = t.command { t.real, "check", t.source .. "/kernels/program.lua", "--no-skip" }
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  t.contains(ran.stdout, "18 ok")
end)

t.test("a wrong name, argument or source has one message, with the script's line", function()
  local function named(name) return call(('file = "k.cu", name = %q'):format(name)) end
  refused({
    ["k.cu"] = KERNEL .. "void host() {}\n__global__ void two(int) {}\n__global__ void two() {}",
    ["bad.cu"] = '#include "bad.h"\n' .. KERNEL,
    ["bad.h"] = "\n\nint x = oops;",
    ["open.cu"] = "namespace a {\n" .. KERNEL,
    ["hopper.cu"] = '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }',
  }, {
    { named "absent", 'k.cu has no such kernel: identifier "absent" is undefined' },
    { named "two", "of several overloads" },
    { named "host", "k.cu has no such kernel" },
    { named "k" .. ':bind { grid = 1, args = { cuda.alloc("i32", 1) } }', "a buffer of f32" },
    { call 'file = "bad.cu", name = "k"', 'bad.h(3): error: identifier "oops"' },
    { call 'file = "open.cu", name = "k"', "a brace left open" },
    { call 'file = "hopper.cu", name = "k"', 'arch = "sm_90a"' },
    { call 'file = "k.cu", name = "k", options = "-arch=sm_80"', "give the key arch" },
    { call 'file = "k.cu", name = "k", options = "-keep"', "-keep needs --trust" },
    { 'cuda.kernel { file = "k.cu", name = "k", compiler = "gcc" }', '"nvrtc" or "nvcc", not gcc' },
    { 'vulkan.kernel { source = "", compiler = "nvcc" }', "takes no key 'compiler'" },
  })
end)

t.test("NVRTC's error names the key where nvcc would help, and only there", function()
  local files, rows, key = {}, {}, 'compiler = "nvcc"'
  for i, row in ipairs {
    { "#include <iostream>", key },
    { "#include <sys/time.h>", key },
    { "#include <thrust/device_vector.h>", key },
    { "int main() { return cudaSetDevice(0); }", key },
    { "#include <cstdlib>\nint roll() { return std::rand(); }", key },
    { '#include "absent.h"\nint main() {}', "absent.h", never = "nvcc" },
    { "int x = oops;", "oops", never = "nvcc" },
  } do
    files[i .. ".cu"] = row[1] .. "\n" .. KERNEL
    row[1] = ('cuda.kernel { file = "%d.cu", name = "k" }'):format(i)
    rows[i] = row
  end
  refused(files, rows)
end)

t.test("without --trust, only options that can start and write nothing pass", function()
  local function judge(words) allowed.refuse_untrusted(allowed.normalise(words)) end
  judge { "-O3", "--use_fast_math", "-std=c++20", "-Xptxas -v", "-Xptxas", "-dlcm=cg,-O2" }
  judge { "-DN=-1", "-U", "M" }
  judge { "-I", "a b", "--maxrregcount", "64", "-Xcompiler", "-fopenmp", "-include", "x.h" }
  -- stylua: ignore
  for _, words in ipairs {
    { "-ccbin", "x" }, { "-run" }, { "-o", "x" }, { "--keep-dir=x" }, { "-MF=x" }, { "-time=x" },
    { "--options-file", "x" }, { "other.cu" }, { "-Xcompiler=-wrapper,x" }, { "-Xcompiler", "-Bx" },
    { "-Xptxas=-o,x" }, { "-Xptxas", "-I", "y", "-o=x" }, { "-Xcudafe=x" }, { "-Xcicc=-O0" },
    { "-DA=$(x)" }, { "-D", "A=`x`" }, { "-Xptxas=-O=$x" }, { "-std", "-run" }, { "-O3 -run" },
    { "-O3\0" }, { "-std" }, { "" },
  } do
    t.fails("--trust", judge, words)
  end
end)

t.test("names and defines that a shell would read stay text, and nothing is left behind", function()
  local odd = "a $(touch x) 'b', `c` é"
  local keys = 'file = %q, include = %q, name = "k", defines = { TEXT = %q }'
  local folder = t.folder {
    [odd .. ".cu"] = "\xef\xbb\xbf#define H <h.h>\r\n#include H\r\n",
    [odd .. "/h.h"] = KERNEL .. "static_assert(sizeof TEXT == 11);",
    ["s.lua"] = script_of(call(keys:format(odd .. ".cu", odd, '"$(touch y)"'))),
  }
  local temporary = t.folder { ["a b/.keep"] = "" } .. "/a b"
  local env = { TMPDIR = temporary }
  local ran = t.command { t.real, "check", "s.lua", "--no-skip", cwd = folder, env = env }
  t.equal(ran.status, 0, ran.stdout)
  assert(not t.read(folder .. "/x") and not t.read(folder .. "/y"))
  t.equal(t.command { "ls", temporary }.stdout, "")
end)

t.test("without a C++ compiler, the case is skipped and says what to install", function()
  local script = script_of(call 'file = "k.cu", name = "k"')
  local folder = t.folder { ["k.cu"] = KERNEL, ["s.lua"] = script }
  local env = { PATH = folder, XDG_CACHE_HOME = folder }
  local ran = t.command { t.real, "check", "s.lua", cwd = folder, env = env }
  t.contains(ran.stdout, "nvcc needs g++")
  t.contains(ran.stdout, "1 skipped")
end)

-- The value is the size of a variable, which the simulated card reads from the real cubin.
local SIZED = [[
benchmark "b" { axes = { pass = { 1, 2, 3 } }, setup = function()
  print "measuring"
  local module = cuda.module { file = "k.cu", compiler = "nvcc", options = "-Iinc" }
  return { metrics = { value = #module:global("sized", "u8") } }
end }
]]

local function sized_project()
  return t.folder {
    ["s.lua"] = SIZED,
    ["k.cu"] = "#include <outer.h>\n__device__ char sized[VALUE];\nint main() {}\n" .. KERNEL,
    ["inc/outer.h"] = '#define NAME "deep/value.h"\n#include NAME',
    ["inc/deep/value.h"] = "#define VALUE 3",
  }
end

local function resume(folder, value, script, ...)
  local ran = t.command { t.sim, "run", script, "--out", "r.json", "--resume", cwd = folder, ... }
  local cases = json.decode(t.read(folder .. "/r.json") or error(ran.stderr)).cases
  t.equal(cases[3].metrics and cases[3].metrics.value, value, cases[3].message)
  return select(2, ran.stderr:gsub("measuring\n", ""))
end

t.test("--resume and a pack go by the files that nvcc read", function()
  local folder = sized_project()
  t.equal(resume(folder, 3, "s.lua"), 3)
  t.equal(resume(folder, 3, "s.lua"), 0)
  assert(not t.read(folder .. "/r.json.journal"):find "cuda_runtime")
  t.write(folder .. "/inc/deep/value.h", "#define VALUE 5")
  t.equal(resume(folder, 5, "s.lua"), 3)
  local made = t.command { t.real, "pack", "s.lua", "--out", "p.lua", cwd = folder }
  t.equal(made.status, 0, made.stderr)
  resume(t.folder { ["p.lua"] = t.read(folder .. "/p.lua") }, 5, "p.lua")
end)

t.test("--kernels puts its header in the place of the script's", function()
  local other = t.folder { ["inc/outer.h"] = "#define VALUE 7" }
  resume(sized_project(), 7, "s.lua", "--kernels", other)
end)

-- Counts the runs of nvcc's front end, through a C++ compiler that notes each and takes 99 s.
local function count_builds(source)
  local folder = t.folder { ["s.lua"] = SIZED, ["k.cu"] = source }
  local noting = '#!/bin/sh\ncase "$*" in *imacros*.cu*) echo >>%s; spend 99; esac\nexec g++ "$@"\n'
  t.write(folder .. "/g++", noting:format(t.quote(folder .. "/runs")))
  t.command { "chmod", "+x", folder .. "/g++" }
  local env = { NVCC_CCBIN = folder .. "/g++", XDG_CACHE_HOME = folder }
  local ran = t.command { t.stopped, "check", "s.lua", cwd = folder, env = env }
  return #t.read(folder .. "/runs"), ran.stdout
end

t.test("one build serves every case, outside the case's timeout", function()
  local runs, said = count_builds "__device__ char sized[1];"
  t.contains(said, "3 ok")
  t.equal(runs, 1)
  runs, said = count_builds "oops"
  t.contains(said, "3 failed")
  t.equal(runs, 1)
end)
