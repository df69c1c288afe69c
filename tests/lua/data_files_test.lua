-- host.load on files of several arrays, and on formats that it must not take for raw numbers.
-- fixtures/torch.safetensors was written by safetensors.torch.save_file.
local json = require "gpubench.json"
local need = require "need"
local t = require "testing"

local WRITE = [[
import bz2, gzip, lzma, pickle, tarfile, zipfile
import numpy as np, scipy.io
a = np.arange(6).reshape(2, 3)
noise = np.random.default_rng(1).integers(0, 2**31, 400000, dtype="i4")
arrays = {"x": a.astype("f4"), "big": np.asfortranarray(a.astype(">i2")), "sub/é": a.astype("u1"),
          "objects": a.astype("O"), "noise": noise, "counted": np.arange(400000, dtype="i4")}
np.savez("plain", **arrays)
np.savez_compressed("packed", **arrays)
np.savez("one", a.astype("u1"))
np.savez_compressed("small", x=a.astype("f4"), y=a)
np.savez("none")
np.save("noise", noise)
np.save("x", a.astype("f4"))
with zipfile.ZipFile("bzip.npz", "w", zipfile.ZIP_BZIP2) as z: z.write("x.npy")
with zipfile.ZipFile("photos.bin", "w") as z: z.writestr("a.jpg", "abcd")
zipfile.ZIP64_LIMIT = 10
with zipfile.ZipFile("wide.npz", "w", zipfile.ZIP_DEFLATED) as z:
    z.comment = b"with 64-bit offsets"
    z.write("noise.npy"); z.write("x.npy")
raw = a.astype("f4").tobytes()
def write(name, data): open(name, "wb").write(data + bytes(-len(data) % 4))
write("gzip.bin", gzip.compress(raw)); write("bzip.bin", bz2.compress(raw))
write("xz.bin", lzma.compress(raw)); write("pickle.bin", pickle.dumps(a))
with tarfile.open("tar.bin", "w") as archive: archive.add("x.npy")
scipy.io.savemat("a.mat", {"a": a})
np.savetxt("numbers.dat", np.ones((4, 4)))
np.array([5, 0x227b, 9], "i8").tofile("tokens.bin")
]]

local LOAD = [[
local calls = { %s }
benchmark "load" { axes = { i = range(1, #calls) }, setup = function(p)
  local data, shape = host.load(table.unpack(calls[p.i]))
  local values, digest = {}, 0
  for i = 1, #data do values[i], digest = ("%%g"):format(data[i - 1]), digest * 31 + data[i - 1] end
  local shown = #data > 9 and digest or table.concat(values, " ")
  local text = ("%%s %%s: %%s"):format(data:type(), table.concat(shape, "x"), shown)
  return { metrics = { text = text } }
end }]]

local TORCH = t.read(t.source .. "/fixtures/torch.safetensors")
local made

local function numpy_folder()
  if made then return made end
  need.packages("/usr/bin/python3", "numpy", "scipy")
  local folder = t.folder()
  local ran = t.command { "/usr/bin/python3", "-c", WRITE, cwd = folder }
  t.equal(ran.status, 0, ran.stderr)
  made = folder
  return folder
end

local function cases_of(folder, script)
  local ran = t.command { t.real, "run", script, "--format", "json", cwd = folder }
  return assert(json.decode(ran.stdout), ran.stderr).cases
end

-- Each row begins with the arguments of host.load, as Lua. Gives each one's array or message.
local function answers(folder, rows)
  local calls, texts = {}, {}
  for i, row in ipairs(rows) do
    calls[i] = "{ " .. row[1] .. " }"
  end
  t.write(folder .. "/s.lua", LOAD:format(table.concat(calls, ", ")))
  for i, case in ipairs(cases_of(folder, "s.lua")) do
    assert(case.status == "ok" or case.status == "failed", case.message)
    texts[i] = case.message or case.metrics.text
  end
  t.equal(#texts, #rows)
  return texts
end

local function expect_all(folder, rows)
  for i, text in ipairs(answers(folder, rows)) do
    t.contains(text, rows[i][2], rows[i][1])
  end
end

t.test("an array of a .npz file loads by its name, compressed or not", function()
  local folder, counted = numpy_folder(), 0
  local noise = answers(folder, { { '"noise.npy"' } })[1]
  for i = 0, 399999 do
    counted = counted * 31 + i
  end
  for _, file in ipairs { '"plain.npz", ', '"packed.npz", ' } do
    expect_all(folder, {
      { file .. '{ name = "x", type = "f32" }', "f32 2x3: 0 1 2 3 4 5" },
      { file .. '{ name = "big" }', "i16 2x3: 0 1 2 3 4 5" },
      { file .. '{ name = "sub/é" }', "u8 2x3: 0 1 2 3 4 5" },
      { file .. '{ name = "noise" }', noise },
      { file .. '{ name = "counted" }', "i32 400000: " .. counted },
      { file .. '{ name = "x", type = "f64" }', "holds f32, not f64" },
      { file .. '{ name = "objects" }', "holds Python objects" },
      { file .. '{ name = "nois" }', "has no array 'nois'; it has noise, " },
      { file .. '"f32"', 'holds several arrays, so choose one, as in { name = "big" }' },
    })
  end
  expect_all(folder, {
    { '"one.npz", "u8"', "u8 2x3: 0 1 2 3 4 5" },
    { '"wide.npz", { name = "x" }', "f32 2x3: 0 1 2 3 4 5" },
    { '"none.npz"', "holds no arrays" },
    { '"bzip.npz"', "compressed by zip's method 12" },
    { '"x.npy", { name = "x" }', "has no named arrays" },
    { '"x.npy", { nmae = "x" }', "'name'" },
    { '"x.npy", { name = 1 }', "name must be a string" },
  })
end)

t.test("every type of a safetensors file loads as PyTorch wrote it", function()
  local rows = {
    { '"m.safetensors", { name = "mask" }', "u8 2x3: 0 0 0 1 1 1" },
    { '"m.safetensors", { name = "scalar" }', "f32 : 7" },
    { [["model.bin", { name = 'layers.0.wé"ight' }]], "f32 2x3: -1 -2 -3 -4 -5 -6" },
    { '"m.safetensors", { name = "empty" }', "holds an empty array" },
    { '"m.safetensors", { name = "complex" }', "holds C64, which no buffer can" },
    { '"m.safetensors", { name = "f16", type = "bf16" }', "holds f16, not bf16" },
    { '"m.safetensors", { name = "__metadata__" }', "has no array" },
    { '"model.bin", "f32"', " and 11 more" },
    { '"cut.safetensors", { name = "mask" }', "is cut short before the end of 'mask'" },
    { '"head.safetensors"', "is cut short in its header" },
    { '"huge.safetensors"', "the format allows 100 MB" },
  }
  for type in ("i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 f8e4m3 f8e5m2"):gmatch "%S+" do
    local call = ('"m.safetensors", { name = %q }'):format(type)
    table.insert(rows, { call, type .. " 2x3: 0 1 2 3 4 5" })
  end
  local folder = t.folder {
    ["m.safetensors"] = TORCH,
    ["model.bin"] = TORCH,
    ["cut.safetensors"] = TORCH:sub(1, -2),
    ["head.safetensors"] = TORCH:sub(1, 100),
    ["huge.safetensors"] = string.pack("<i8", 1 << 31) .. TORCH:sub(9),
  }
  expect_all(folder, rows)
end)

t.test("other formats are refused by name, whatever the file is called", function()
  local folder = numpy_folder()
  local pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 1234567\n"
  for _, name in ipairs { "lfs.bin", "lfs.npy", "lfs.safetensors" } do
    t.write(folder .. "/" .. name, pointer:format(("0"):rep(64)))
  end
  t.write(folder .. "/gguf.bin", "GGUF" .. string.pack("<I4I8I8", 3, 0, 0))
  t.write(folder .. "/page.npz", "<!DOCTYPE html>\n<title>Sign in</title>")
  expect_all(folder, {
    { '"photos.bin", "f32"', "photos.bin is a zip archive" },
    { '"gzip.bin", "f32"', "is a gzip file; unpack it" },
    { '"bzip.bin", "f32"', "is a bzip2 file" },
    { '"xz.bin", "i32"', "is an xz file" },
    { '"tar.bin", "f32"', "is a tar archive" },
    { '"pickle.bin", "f32"', "is a Python pickle" },
    { '"gguf.bin", "f32"', "is a GGUF file" },
    { '"a.mat", "f32"', "is a MAT file" },
    { '"numbers.dat", "f32"', "is text" },
    { '"page.npz"', "is a web page" },
    { '"lfs.bin", "f32"', "is a Git LFS pointer; run 'git lfs pull'" },
    { '"lfs.bin", "u8"', "is a Git LFS pointer" },
    { '"lfs.npy"', "is a Git LFS pointer" },
    { '"lfs.safetensors"', "is a Git LFS pointer" },
    { '"gguf.bin", "u8"', "u8 24: " },
    { '"photos.bin", "u8"', "u8 112: " },
    { '"tokens.bin", "i64"', "i64 3: 5 8827 9" },
  })
end)

t.torch_test("both kinds of PyTorch's checkpoints are refused", function(python)
  local folder = t.folder()
  local save = "import torch; x = torch.ones(4); torch.save(x, 'new.bin'); "
    .. "torch.save(x, 'old.bin', _use_new_zipfile_serialization=False)"
  t.equal(t.command { python, "-c", save, cwd = folder }.status, 0)
  expect_all(folder, {
    { '"new.bin", "f32"', "is a PyTorch checkpoint; save its tensors with safetensors" },
    { '"old.bin", "f32"', "is a Python pickle" },
  })
end)

t.test("a damaged .npz file gives its array or a message that names it", function()
  local whole, files, rows = t.read(numpy_folder() .. "/small.npz"), {}, {}
  math.randomseed(24)
  for i = 1, 400 do
    local at = math.random(#whole)
    local rest = i % 4 == 0 and "" or string.char(math.random(0, 255)) .. whole:sub(at + 1)
    files[i .. ".npz"] = whole:sub(1, at - 1) .. rest
    rows[i] = { ('"%d.npz", { name = "x" }'):format(i) }
  end
  local loaded = 0
  for i, text in ipairs(answers(t.folder(files), rows)) do
    loaded = loaded + (text:find "^f32" and 1 or 0)
    local is_clear = text:find(i .. ".npz", 1, true) and not text:find "bindings/"
    assert(text == "f32 2x3: 0 1 2 3 4 5" or is_clear, text)
  end
  assert(loaded > 0 and loaded < #rows, "only some bytes matter to x")
end)

t.test("a damaged safetensors header gives an array or a message that names the file", function()
  local files, rows = {}, {}
  local entry = assert(TORCH:find '"f32"')
  math.randomseed(24)
  for i = 1, 300 do
    local at, pick = math.random(entry, entry + 62), math.random(12)
    local slip = ('019-.e,"[]{ '):sub(pick, pick)
    files[i .. ".safetensors"] = TORCH:sub(1, at - 1) .. slip .. TORCH:sub(at + 1)
    rows[i] = { ('"%d.safetensors", { name = "f32" }'):format(i) }
  end
  local texts = answers(t.folder(files), rows)
  for i, text in ipairs(texts) do
    assert(text:find "^f32 2x3: " or text:find(i .. ".safetensors", 1, true), text)
  end
  t.contains(table.concat(texts), "has a damaged entry")
end)

t.test("one wrong byte late in a large array is found", function()
  local whole = t.read(numpy_folder() .. "/plain.npz")
  local at = whole:find("counted.npy", 1, true) + 1500000
  local folder = t.folder { ["a.npz"] = whole:sub(1, at - 1) .. "\xff\xfe" .. whole:sub(at + 2) }
  expect_all(folder, { { '"a.npz", { name = "counted" }', "its data is damaged" } })
end)

t.test("such files load from a pack too", function()
  local folder = t.folder { ["a.npz"] = t.read(numpy_folder() .. "/small.npz"), m = TORCH }
  answers(folder, { { '"a.npz", { name = "y" }' }, { '"m", { name = "bf16" }' } })
  t.equal(t.command { t.real, "pack", "s.lua", "--out", "p.lua", cwd = folder }.status, 0)
  local cases = cases_of(t.folder { ["p.lua"] = t.read(folder .. "/p.lua") }, "p.lua")
  t.equal(cases[1].metrics.text, "i64 2x3: 0 1 2 3 4 5")
  t.equal(cases[2].metrics.text, "bf16 2x3: 0 1 2 3 4 5")
end)
