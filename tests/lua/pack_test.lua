local json = require "gpubench.json"
local pack = require "common.pack"
local t = require "testing"

t.test("any bytes survive a pack, even one that an editor saved with CRLF", function()
  math.randomseed(6)
  local pieces = { "]", "]==]", "]===", "=", "\n", "\r\n", "é", "\xff", "\0", "[==[", "text" }
  for _ = 1, 300 do
    local parts = {}
    for i = 1, math.random(0, 6) do
      parts[i] = pieces[math.random(#pieces)]
    end
    local bytes = table.concat(parts)
    local files = { [bytes] = bytes, long = bytes:rep(40) }
    local text = pack.render { name = "n", script = bytes:gsub("\r", ""), files = files }
    for _, saved in ipairs { text, (text:gsub("\n", "\r\n")) } do
      local opened = pack.open(assert(load(saved, "=pack", "t", {}))(), saved)
      t.equal({ opened.files, opened.script }, { files, ("\n"):rep(4) .. bytes:gsub("\r", "") })
    end
  end
end)

local TREE = {
  ["scripts/demo.lua"] = [[
local sizes = require "lib.sizes"
benchmark "b" { axes = { n = sizes }, setup = function(p)
  local kernel = cuda.kernel { file = "k" .. p.n .. ".cu", name = "k", include = { "inc" } }
  local metrics = { ptx = kernel:attributes().ptx_version, second = host.load("in.bin", "u8")[1] }
  return { clock = "manual", run = function() return 1e-3 end, metrics = metrics,
    check = function() assert(host.load("want.bin", "u8")[0] == require "lib.want") end }
end }
benchmark "bad" { setup = function() error "planted" end }
]],
  ["scripts/lib/sizes.lua"] = "\xef\xbb\xbfreturn {\r\n 1, 2 }\r\n",
  ["scripts/lib/want.lua"] = "return 13",
  ["scripts/in.bin"] = "\0\xff\r\n",
  ["scripts/want.bin"] = "\r",
  ["scripts/unused.txt"] = "not needed",
  ["kernels/k1.cu"] = '#include "common.h"\n',
  ["kernels/k2.cu"] = '#include "common.h"\n',
  ["kernels/common.h"] = "#include <size.h>\n__global__ void k(Size) {}\n",
  ["kernels/inc/size.h"] = "typedef int Size;\n",
}

local function cases_of(script, folder)
  local ran = t.command { t.sim, "run", script, "--format", "json", cwd = folder }
  return json.decode(ran.stdout).cases
end

t.test("alone in an empty folder, under another name, a pack gives the same results", function()
  local folder = t.folder(TREE)
  local made = t.command { t.real, "pack", "scripts/demo.lua", "--out", "p.lua", cwd = folder }
  t.equal(made.status, 0, made.stderr)
  local text = t.read(folder .. "/p.lua")
  t.contains(text, "typedef int Size;\n")
  t.contains(text, "return {\n 1, 2 }")
  assert(not text:find "not needed" and not text:find(folder, 1, true))

  local original = cases_of("scripts/demo.lua", folder)
  local packed = cases_of("other.lua", t.folder { ["other.lua"] = text })
  t.equal({ #original, original[1].status, original[1].checked }, { 3, "ok", true })
  local line = select(2, text:match('^.*error "planted"'):gsub("\n", "")) + 1
  t.equal(packed[3].message, ("other.lua:%d: planted"):format(line))
  packed[3].message = original[3].message
  t.equal(packed, original)
end)

local function try_pack(source, files, ...)
  files["s.lua"] = ('benchmark "b" { setup = function() %s return {} end }'):format(source)
  local folder = t.folder(files)
  local ran = t.command { t.real, "pack", "s.lua", "--out", "p.lua", cwd = folder, ... }
  return ran, t.read(folder .. "/p.lua")
end

t.test("a pack that would lack a file is not written", function()
  local ran, text = try_pack('cuda.kernel { file = "gone.cu", name = "k" }', {})
  t.equal({ ran.status, text }, { 2 })
  t.contains(ran.stderr, "cannot find 'gone.cu'")
  -- No one text can stand for both of these in a pack.
  ran, text = try_pack('cuda.kernel { file = "k.cu", name = "k" }', {
    ["k.cu"] = '#define HEADER "own.h"\n#include "a/a.h"\n#include "b/b.h"\n',
    ["a/a.h"] = "#include HEADER",
    ["b/b.h"] = "#include HEADER",
    ["a/own.h"] = "typedef int Size;",
    ["b/own.h"] = "__global__ void k(Size) {}",
  })
  t.equal({ ran.status, text }, { 2 })
  t.contains(ran.stderr, "s/b would not work in the pack")
end)

t.test("a missing file is told by the look-ups, whatever an error says", function()
  local ran, text = try_pack([[error "cannot find 'x'; looked in my pockets"]], {})
  t.equal({ ran.status, text ~= nil }, { 0, true }, ran.stderr)
  ran, text = try_pack('assert(pcall(host.load, "gone.bin", "u8"), "no data")', {})
  t.equal({ ran.status, text }, { 2 })
  t.contains(ran.stderr, "cannot find 'gone.bin'")
  t.contains(try_pack('require "gone"', {}).stderr, "cannot find 'gone.lua'")
end)

t.test("a script that begins with #! is packed, and keeps its lines", function()
  local script = '#!/usr/bin/env gpubench\r\nbenchmark "b" { setup = function() error "here" end }'
  local folder = t.folder { ["s.lua"] = script }
  local made = t.command { t.real, "pack", "s.lua", "--out", "p.lua", cwd = folder }
  t.equal(made.status, 0, made.stderr)
  t.equal(cases_of("p.lua", folder)[1].message, "p.lua:6: here")
end)

t.test("--add takes a file that no dry run reads", function()
  t.contains(
    select(2, try_pack("", { ["late1.txt"] = "only later" }, "--add", "late1.txt")),
    "only later"
  )
  t.contains(try_pack("", {}, "--add", "none").stderr, "--add: cannot find 'none'")
end)

t.test("a pack that could not be loaded for its size is refused", function()
  local ran = try_pack('host.load("big.bin", "u8")', { ["big.bin"] = ("x"):rep(16 << 20) })
  t.contains(ran.stderr, "a script is limited to 16 MiB")
  ran = try_pack('host.load("big.bin", "u8")', { ["big.bin"] = ("\0"):rep(33 << 20) })
  t.contains(ran.stderr, "big.bin takes 33.0 MiB, and a script is limited to 16 MiB")
end)

t.test("a pack of version 1 opens, and a newer or damaged one says why not", function()
  local text = [=[
return { format = "gpubench-pack", version = 1, name = "kept",
script = [[benchmark "b" { setup = function() return { metrics = { n = require "m" } } end }]],
files = { ["m.lua"] = { hex = "72657475726e 2037" } } }]=]
  t.equal(t.run(t.real, text).cases["kept/b"].metrics.n, 7)
  t.contains(
    t.run(t.real, (text:gsub("version = 1", "version = 2"))).stderr,
    "needs a newer gpubench"
  )
  t.contains(t.run(t.real, (text:gsub("2037", "203"))).stderr, "copy of 'm.lua' is damaged")
end)
