-- CUDA source as people write it, and the files that nvcc makes, through `check`.
local nvcc = require "nvcc"
local t = require "testing"

local function passes(script, count, cwd)
  local ran = t.command { t.real, "check", script, "--no-skip", cwd = cwd }
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  t.contains(ran.stdout, ("%d ok\n"):format(count))
  t.equal(ran.stderr:match "[^\n]*warning[^\n]*", nil)
end

-- Each row is the body of a setup and a part of the message that it must fail with.
local function refused(folder, rows)
  local script = {}
  for i, row in ipairs(rows) do
    script[i] = ('benchmark "%d" { setup = function() %s return {} end }'):format(i, row[1])
  end
  t.write(folder .. "/refused.lua", table.concat(script, "\n"))
  local said = t.command { t.real, "check", "refused.lua", cwd = folder }.stdout
  for i, row in ipairs(rows) do
    local message = (said .. "$"):match(("failed +refused/%d\n(.-)\n%%S"):format(i))
    t.contains(message, ("refused.lua:%d: "):format(i), row[1])
    t.contains(message, row[2], row[1])
    assert(not message:find "__gpubench" and not message:find "/dev/null", message)
  end
end

t.test("kernels compile with no flags, whatever the current folder holds", function()
  local decoys = {}
  for _, name in ipairs { "cuda_fp16.h", "mma.h", "cuda/std/limits", "constants.h" } do
    decoys[name] = "#error the current folder was searched"
  end
  passes(t.source .. "/kernels/written.lua", 11, t.folder(decoys))
end)

t.test("a compile error shows the kernel's own line, and its cause", function()
  local files, rows = { ["bad.h"] = "\n\nint int;" }, {}
  local kernel = "__global__ void k(float *out) {}\n"
  for i, row in ipairs {
    { "\n\n__global__ void k(float *out) { *out = oops; }", '1.cu(3): error: identifier "oops"' },
    { "\n__global__ void k(uint *out) { *out = oops; }", '2.cu(2): error: identifier "oops"' },
    { '#include "bad.h"\n' .. kernel, "bad.h(3): error" },
    { '#include "absent.h"', 'cannot open source file "absent.h"' },
    { "__global__ void k(float *out) { if (out) { }", "a brace left open" },
    { "namespace a {\n" .. kernel, "a brace left open" },
    { kernel .. "/* ", "comment unclosed" },
    { "__global__ void other() {}", 'has no such kernel: identifier "k" is undefined' },
    { "__device__ void k() {}", "non-__global__ function" },
    { "template <int N>\n" .. kernel, "a template without its arguments" },
    { kernel .. "void start(float *out) { k<<<1, 1>>>(out); }", "#ifndef __CUDACC_RTC__" },
    { "#include <iostream>\n" .. kernel, "#ifndef __CUDACC_RTC__" },
    { '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }', 'arch = "sm_90a"' },
    {
      "__global__ void k(int *x) { __shared__ int s[20000]; s[x[0]] = 1; x[1] = s[x[2]]; }",
      "uses too much shared data (0x13880 bytes, 0xc000 max)",
    },
    {
      "__constant__ int c[20000]; __global__ void k(int *x) { x[0] = c[x[1]]; }",
      "uses too much global constant data",
    },
  } do
    files[i .. ".cu"] = row[1]
    rows[i] = { ('cuda.kernel { file = "%d.cu", name = "k" }'):format(i), row[2] }
  end
  refused(t.folder(files), rows)
end)

t.test("a kernel's file may have any name", function()
  local name = 'a "b" \\ é.cu'
  local folder = t.folder { [name] = "\n__global__ void k() { oops; }" }
  refused(folder, { { ('cuda.kernel { file = %q, name = "k" }'):format(name), "é.cu(2): error" } })
end)

t.test("source, PTX and a cubin take the same names and arguments", function()
  passes(nvcc "sm_90" .. "/signatures.lua", 15)
end)

t.test("compiled code refuses what its source would", function()
  local rows = {}
  for _, form in ipairs { "cu", "ptx", "cubin" } do
    local function add(name, args, message)
      local body = 'local f, i = cuda.alloc("f32", 1), cuda.alloc("i32", 1) '
        .. 'cuda.kernel { file = "signatures.%s", name = %q }:bind { grid = 1, args = { %s } }'
      rows[#rows + 1] = { body:format(form, name, args), message }
    end
    add("outer::inner::deep", "i, 1", "must be a buffer of f32")
    add("outer::inner::deep", "f", "takes 2 arguments")
    add("outer::times<float, 2>", "f, 1e39", "a number that fits f32")
    add("typed", 'cuda.alloc("f16", 1), f, 0.5, 1, true, "12345678", i', "a number that fits u64")
    if form ~= "cubin" then add("plain", 'f, 0.5, 1, "12345678"', "argument 2 of plain") end
    if form ~= "cu" then
      add("outer::times", "f, 1", "has several kernels named outer::times")
      add("outer::times<float, 3>", "f, 1", "  outer::times<float, 6>")
    end
  end
  refused(nvcc "sm_90", rows)
end)

t.test("comments, strings and other spellings leave a PTX signature as it is", function()
  local ptx = [[
.version 8.0
.target sm_90
.address_size 64
.file 1 "/a//b/*.entry k(.param .u8 x)"
// .entry k(.param .u8 old)
/* .entry gone() */
.visible .entry /* the kernel */ k ( // takes (a, b) { and c }
  .param .u64 a, // was .param .f32 a[4],
  /* .param .u32 unused, */ .param /* .b8 */ .f32 b,
  .param .align 4 .b8 c[0xC] // the last)
) { ret; }
.entry bare { .param .b32 inner; ret; }
]]
  local call = 'cuda.kernel { file = "k.ptx", name = %q }:bind { grid = 1, args = { %s } }'
  local good = 'cuda.alloc("f32", 1), 0.5, ("x"):rep(12)'
  local script = 'benchmark "b" { setup = function() %s %s return {} end }'
  local folder = t.folder {
    ["k.ptx"] = ptx,
    ["s.lua"] = script:format(call:format("k", good), call:format("bare", "")),
  }
  passes("s.lua", 1, folder)
  refused(folder, {
    { call:format("k", "1"), "takes 3 arguments" },
    { call:format("k", (good:gsub("0.5", "1e39"))), "a number that fits f32" },
    { call:format("gone", ""), "has no kernel named gone" },
  })
end)

t.test("damaged compiled code is refused", function()
  local cubin = t.read(nvcc "sm_90" .. "/signatures.cubin")
  local files, rows = { ["a.ptx"] = "text", ["a.cubin"] = "text" }, {}
  local function add(file, message)
    rows[#rows + 1] = { ('cuda.kernel { file = %q, name = "plain" }'):format(file), message }
  end
  add("a.ptx", "is not PTX")
  add("a.cubin", "is not a cubin")
  for _, size in ipairs { 64, #cubin // 2, #cubin - 1 } do
    files[size .. ".cubin"] = cubin:sub(1, size)
    add(size .. ".cubin", "is cut short")
  end
  refused(t.folder(files), rows)
end)
