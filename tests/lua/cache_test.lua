-- The compile cache, through the real compilers.
local files = require "gpubench.files"
local need = require "need"
local t = require "testing"

-- `check` fails unless the kernel's global has WANT bytes. A macro names the header, so that only
-- the compiler finds it.
local SIZED = [[
benchmark "b" { setup = function()
  local module = cuda.module { file = "k.cu", include = { "first", "second" }, compiler = COMPILER }
  error("size " .. #module:global("sized", "u8") .. ".", 0)
end }]]

local KERNEL = [[
#define NAME <lib/size.h>
#include NAME
#if __has_include(<extra.h>)
__device__ char sized[SIZE + 100];
#else
__device__ char sized[SIZE];
#endif
]]

local function check(folder, ...)
  local env = { XDG_CACHE_HOME = folder .. "/cache" }
  local words = { t.real, "check", "s.lua", "--jobs", "1", cwd = folder, env = env }
  for _, word in ipairs { ... } do
    local name, value = word:match "^(%u[%u_]+)=(.*)"
    if name then env[name] = value end
    words[#words + 1] = not name and word or nil
  end
  return t.command(words)
end

-- Those of the script's own sources. An entry that is written again has another inode.
local function entries(folder)
  local listing =
    t.command { "find", folder .. "/cache", "-type", "f", "-size", "+0", "-printf", "%p %i\n" }
  local found = {}
  for path, inode in listing.stdout:gmatch "(%S+) (%d+)\n" do
    if not t.read(path):find "gpubench_flush" then
      found[#found + 1], found[path] = path, inode
    end
  end
  table.sort(found)
  return found
end

for _, compiler in ipairs { "nvrtc", "nvcc" } do
  t.test("an entry is used until anything that it rests on changes, under " .. compiler, function()
    if compiler == "nvcc" then need.program "nvcc" end
    local folder = t.folder {
      ["s.lua"] = SIZED:gsub("COMPILER", ("%q"):format(compiler)),
      ["k.cu"] = KERNEL,
      ["first/lib/other.h"] = "",
      ["second/lib/size.h"] = '#include "inner #1.h"\n',
      ["second/inner #1.h"] = "#define SIZE 3\n",
    }
    local function expect(size, why)
      local ran = check(folder)
      t.contains(ran.stdout, ("size %d."):format(size), why)
    end
    expect(3)
    local before = entries(folder)
    t.write(folder .. "/results.json", "{}")
    expect(3)
    t.equal({ #before, entries(folder) }, { 1, before })
    t.write(folder .. "/second/inner #1.h", "#define SIZE 4\n")
    expect(4, "an edit that keeps the length")
    t.write(folder .. "/second/lib/inner #1.h", "#define SIZE 5\n")
    expect(5, "a header beside its includer")
    t.write(folder .. "/first/lib/size.h", "#define SIZE 6\n")
    expect(6, "a header in an earlier folder")
    t.write(folder .. "/second/extra.h", "")
    expect(106, "a header that is only asked after")
    os.remove(folder .. "/second/extra.h")
    expect(6, "and is gone again")
  end)
end

t.test("a new header that hides one of the toolkit's is seen", function()
  local folder = t.folder {
    ["s.lua"] = SIZED:gsub("COMPILER", "nil"),
    ["k.cu"] = "#define NAME <cuda_fp16.h>\n#include NAME\n"
      .. "__device__ char sized[sizeof(__half_raw)];",
    ["first/.keep"] = "",
    ["second/.keep"] = "",
  }
  t.contains(check(folder).stdout, "size 2.")
  t.write(folder .. "/second/cuda_fp16.h", "typedef double __half_raw;")
  t.contains(check(folder).stdout, "size 8.")
end)

local PLAIN = [[
benchmark "b" { axes = { n = range(1, COUNT) }, setup = function(p)
  local source = "__device__ char sized[N] = { 1 }; __global__ void k(int *x) { *x = sized[*x]; }"
  local module = cuda.module { source = source, defines = { N = BYTES + p.n }, kernels = { "k" } }
  assert(#module:global("sized", "u8") == BYTES + p.n)
  return { run = module:kernel "k":bind { grid = 1, args = { cuda.alloc("i32", 1) } } }
end }]]

local function plain(count, bytes)
  return t.folder { ["s.lua"] = PLAIN:gsub("COUNT", count):gsub("BYTES", bytes or 0) }
end

t.test("each architecture has its own entry, and --no-cache has none", function()
  local folder = plain(1)
  t.equal(check(folder, "--no-cache", "--jobs", "2").status, 0)
  t.equal(files.kind(folder .. "/cache"), nil)
  t.equal(check(folder).status, 0)
  t.equal(check(folder, "--arch", "sm_80").status, 0)
  t.equal(#entries(folder), 2)
end)

t.test("a damaged entry is a miss, whatever the damage", function()
  local folder = plain(2)
  t.equal(check(folder).status, 0)
  local one, other = table.unpack(entries(folder))
  local whole = t.read(one)
  math.randomseed(1)
  local damages = { "x", whole .. "x", t.read(other) }
  for _ = 1, 3 do
    local at = math.random(#whole)
    table.insert(damages, whole:sub(1, at - 1))
    table.insert(
      damages,
      whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 4) .. whole:sub(at + 1)
    )
  end
  for i, damaged in ipairs(damages) do
    t.write(one, damaged)
    t.equal(check(folder).status, 0, "damage " .. i)
    t.equal(t.read(one), whole, "damage " .. i)
  end
end)

t.test("a folder that cannot be written costs nothing but time", function()
  local folder = plain(3)
  t.write(folder .. "/cache", "a file in its place")
  local ran = check(folder, "--jobs", "2")
  t.equal({ ran.status, ran.stderr }, { 0, "" })
end)

t.test("the cache keeps to its bound", function()
  local folder = plain(40, 40000)
  t.equal(check(folder, "--jobs", "2", "GPUBENCH_CACHE_MIB=1").status, 0)
  local total = 0
  for _, path in ipairs(entries(folder)) do
    total = total + #t.read(path)
  end
  assert(total > 0 and total <= 1 << 20, total)
  t.contains(
    check(folder, "GPUBENCH_CACHE_MIB=1G").stderr,
    "must be a whole number from 1, not '1G'"
  )
end)

local function supply_missing_header(check_in)
  local folder = t.folder {
    ["s.lua"] = SIZED:gsub("COMPILER", "nil"),
    ["k.cu"] = KERNEL,
    ["first/lib/.keep"] = "",
    ["second/.keep"] = "",
  }
  t.contains(check_in(folder).stdout, "does not compile")
  t.write(folder .. "/first/lib/size.h", "#define SIZE 6\n")
  t.contains(check_in(folder).stdout, "size 6.")
end

t.test("a failure for a missing header is not kept for the next run", function()
  supply_missing_header(check)
end)

t.test("nor where two runs begin in one second at the same addresses", function()
  if t.command({ "setarch", "-R", "true" }).status ~= 0 then t.skip "setarch is refused" end
  for _ = 1, 4 do
    supply_missing_header(function(folder)
      local env = { XDG_CACHE_HOME = folder .. "/cache" }
      return t.command { "setarch", "-R", t.real, "check", "s.lua", cwd = folder, env = env }
    end)
  end
end)

t.test("--resume still knows the headers of a compile that came from the cache", function()
  local source = SIZED:gsub("COMPILER", "nil"):gsub("error%(.-0%)", "return {}")
  local given =
    { ["k.cu"] = KERNEL, ["first/.keep"] = "", ["second/lib/size.h"] = "#define SIZE 3" }
  local ran = t.run(t.sim, source, { files = given })
  local function again(...)
    return t.command { t.sim, "run", "s.lua", "--out", "r.json", cwd = ran.folder, ... }
  end
  t.equal(again().status, 0)
  t.contains(again("--resume").stderr, "1 kept")
  t.write(ran.folder .. "/second/lib/size.h", "#define SIZE 4")
  t.contains(again("--resume").stderr, "0 kept")
end)

t.test("a library and a shader are kept, but not what an unlisted file may go into", function()
  local folder = t.folder {
    ["s.lua"] = [=[
      local function library(options)
        return function()
          cuda.library { source = "int f() { return 1; }", functions = { "f" }, options = options }
          return {}
        end
      end
      benchmark "library" { setup = library() }
      benchmark "opaque" { setup = library { "-L." } }
      benchmark "shader" { setup = function()
        vulkan.kernel { source = "@compute @workgroup_size(1) fn k() {}", language = "wgsl" }
        return {}
      end }]=],
  }
  need.program "nvcc"
  need.vulkan_build()
  local ran = check(folder, "--trust", "--no-skip")
  local before = entries(folder)
  t.equal({ ran.status, #before }, { 0, 2 }, ran.stdout)
  t.equal(check(folder, "--trust", "--filter", "*library", "--filter", "*shader").status, 0)
  t.equal(entries(folder), before)
end)
