-- host.load, on files that NumPy itself writes.
local json = require "gpubench.json"
local need = require "need"
local t = require "testing"

local WRITE = [[
import numpy as np
a = np.arange(24).reshape(2, 3, 4)
for kind in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split():
    np.save(kind, a.astype(kind))
    np.save(kind + "_big", a.astype(">" + kind))
    np.save(kind + "_fortran", np.asfortranarray(a.astype(kind)))
    np.save(kind + "_both", np.asfortranarray(a.astype(">" + kind)))
for major in 2, 3:
    with open("version%d.npy" % major, "wb") as file:
        np.lib.format.write_array(file, a.astype("f4"), (major, 0))
for name, kind in dict(complex="c8", strings="U3", dates="M8[s]", objects="O", long="g").items():
    np.save(name, a.astype(kind))
for kind in "V2", "i2", "u2":
    np.save("bf16_" + kind, np.array([0x3F80, 0xC000], "u2").view(kind))
np.save("transposed", a[0].astype("f4").T)
np.save("large", np.asfortranarray(np.arange(5000, dtype="i4").reshape(50, 100)))
big = np.arange(3 * 500 * 211, dtype="i4").reshape(3, 500, 211)
np.save("streamed", big)
np.save("streamed_both", np.asfortranarray(big.astype(">i4")))
np.save("booleans", np.array([True, False]))
np.save("scalar", np.float32(7))
np.save("empty", np.zeros((0, 3)))
np.save("records", np.zeros(2, [("a", "f4"), ("shape", "i4")]))
np.savetxt("table.csv", np.ones((2, 2)))
a.astype("f4").tofile("raw.bin")
with open("two.npy", "wb") as file:
    np.save(file, a)
    np.save(file, a)
]]

local LOAD = [[
benchmark "load" {
  axes = { call = { %s } },
  setup = function(p)
    local data, shape = host.load(p.call:match "^%%S+", p.call:match " (.*)")
    assert(table.concat(data:shape(), "x") == table.concat(shape, "x"), "the buffer's shape")
    local values = {}
    for i = 1, #data do values[i] = ("%%g"):format(data[i - 1]) end
    local text = data:type() .. " " .. table.concat(shape, "x") .. ": " .. table.concat(values, " ")
    return { metrics = { text = text } }
  end,
}]]

local folder

-- `wanted` maps "FILE" or "FILE TYPE" to what must come of it; `judge` compares the two.
local function load_all(wanted, judge)
  if not folder then
    need.packages("/usr/bin/python3", "numpy")
    folder = t.folder()
    t.equal(t.command { "/usr/bin/python3", "-c", WRITE, cwd = folder }.status, 0)
    local whole = t.read(folder .. "/f4.npy")
    for _, size in ipairs { 0, 6, 9, 40, #whole - 1 } do
      t.write(("%s/cut%d.npy"):format(folder, size), whole:sub(1, size))
    end
  end
  local calls = {}
  for call in pairs(wanted) do
    calls[#calls + 1] = ("%q"):format(call)
  end
  t.write(folder .. "/s.lua", LOAD:format(table.concat(calls, ", ")))
  local ran = t.command { t.real, "run", "s.lua", "--format", "json", cwd = folder }
  local cases = json.decode(ran.stdout).cases
  t.equal(#cases, #calls)
  for _, case in ipairs(cases) do
    judge(case.message or case.metrics.text, wanted[case.params.call], case.params.call)
  end
end

local function counting(count)
  local values = {}
  for i = 1, count do
    values[i] = i - 1
  end
  return table.concat(values, " ")
end

t.test("every type loads alike in either byte order and either layout", function()
  local wanted, values = {}, counting(24)
  for kind, size in ("i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8"):gmatch "(%a)(%d)" do
    for _, form in ipairs { "", "_big", "_fortran", "_both" } do
      wanted[kind .. size .. form .. ".npy"] = ("%s%d 2x3x4: "):format(kind, 8 * size) .. values
    end
  end
  load_all(wanted, t.equal)
end)

t.test("later versions, odd shapes, bf16 and raw files load", function()
  load_all({
    ["version2.npy"] = "f32 2x3x4: " .. counting(24),
    ["version3.npy f32"] = "f32 2x3x4: " .. counting(24),
    ["transposed.npy"] = "f32 4x3: 0 4 8 1 5 9 2 6 10 3 7 11",
    ["large.npy"] = "i32 50x100: " .. counting(5000),
    ["booleans.npy"] = "u8 2: 1 0",
    ["scalar.npy"] = "f32 : 7",
    ["bf16_V2.npy bf16"] = "bf16 2: 1 -2",
    ["bf16_i2.npy bf16"] = "bf16 2: 1 -2",
    ["bf16_u2.npy bf16"] = "bf16 2: 1 -2",
    ["raw.bin f32"] = "f32 24: " .. counting(24),
  }, t.equal)
end)

t.test("a file that is read in pieces loads alike", function()
  local wanted = "i32 3x500x211: " .. counting(3 * 500 * 211)
  load_all({ ["streamed.npy"] = wanted, ["streamed_both.npy"] = wanted }, function(got, want, call)
    assert(got == want, call)
  end)
end)

t.test("a 1 GiB file loads, and not into the Lua heap", function()
  local header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1073741824,), }\n"
  local path = t.folder() .. "/huge.npy"
  do
    local file <close> = assert(io.open(path, "wb"))
    file:write("\x93NUMPY\1\0", string.pack("<s2", header))
    file:seek("cur", (1 << 30) - 1)
    file:write "\7"
  end
  local script = [[benchmark "b" { setup = function()
    local data = host.load %q
    return { metrics = { last = data[GiB - 1], small = collectgarbage "count" < 100000 and 1 } }
  end }]]
  local cases = t.all_ok(t.run(t.real, script:format(path), { "--trust" }))
  t.equal(cases[1].metrics, { last = 7, small = 1 })
end)

t.test("the rest is refused by name", function()
  load_all({
    ["complex.npy"] = "s.lua:4: complex.npy holds complex numbers",
    ["strings.npy"] = "holds strings",
    ["dates.npy"] = "holds dates",
    ["objects.npy"] = "holds Python objects",
    ["long.npy"] = "holds extended-precision floats",
    ["records.npy"] = "holds records with fields",
    ["empty.npy"] = "holds an empty array",
    ["two.npy"] = "has bytes after its array",
    ["f8.npy f32"] = "holds f64, not f32",
    ["f2.npy bf16"] = "holds f16, not bf16",
    ["bf16_V2.npy"] = "name their type",
    ["table.csv f32"] = "is text",
    ["raw.bin"] = "needs its type",
    ["raw.bin float"] = "the type must be one of",
    ["cut0.npy"] = "is not a .npy file",
    ["cut6.npy"] = "is cut short in its header",
    ["cut9.npy"] = "is cut short in its header",
    ["cut40.npy"] = "is cut short in its header",
    ["cut223.npy"] = "its shape takes 96 bytes, and it has 95",
    ["absent.npy"] = "cannot find 'absent.npy'",
  }, t.contains)
end)
