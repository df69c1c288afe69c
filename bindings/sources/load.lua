-- host.load: a NumPy .npy file, or raw little-endian elements, as a host buffer and its shape.
local bindings = require "gpubench.bindings"

local MAGIC = "\x93NUMPY"

local TYPES = {
  b1 = "u8", i1 = "i8", u1 = "u8", i2 = "i16", u2 = "u16", i4 = "i32", u4 = "u32",
  i8 = "i64", u8 = "u64", f2 = "f16", f4 = "f32", f8 = "f64",
}

local REFUSED_KINDS = {
  O = "Python objects", c = "complex numbers", S = "strings", U = "strings",
  M = "dates", m = "time spans", f = "extended-precision floats",
}

---Files that are easily taken for raw data, and would load as nonsense.
local TEXT, PICKLE = "text", "a Python pickle"
local OTHER_FORMATS = {
  csv = TEXT, tsv = TEXT, txt = TEXT, json = TEXT, pkl = PICKLE, pt = PICKLE, pth = PICKLE,
  npz = "a .npz archive", safetensors = "a safetensors file", h5 = "an HDF5 file",
}

---NumPy has no such types, so they are saved as opaque bytes or as integers.
local FOREIGN_SIZES = { bf16 = 2, f8e4m3 = 1, f8e5m2 = 1 }

---@class NpyHeader
---@field kind string such as "f"
---@field size integer bytes an element
---@field big_endian boolean
---@field fortran boolean
---@field shape integer[]
---@field first integer the position of the data

---@param format string
local function refuse(format, ...)
  error(format:format(...), 0)
end

---@param file string
---@param bytes string
---@return NpyHeader
local function read_header(file, bytes)
  local version = bytes:byte(#MAGIC + 1)
  if version and (version < 1 or version > 3) then
    refuse("%s is of .npy version %d; versions 1 to 3 are known", file, version)
  end
  local layout = version == 1 and "<s2" or "<s4"
  local whole, text, first = pcall(string.unpack, layout, bytes, #MAGIC + 3)
  if not whole then refuse("%s is cut short in its header", file) end
  if text:find "['\"]descr['\"]%s*:%s*%[" then
    refuse("%s holds records with fields; save each field as an array of its own", file)
  end
  local order, kind, size = text:match "['\"]descr['\"]%s*:%s*['\"]([<>|=]?)(%a)(%d*)"
  local fortran = text:match "['\"]fortran_order['\"]%s*:%s*(%a+)"
  local extents = text:match "['\"]shape['\"]%s*:%s*%(([%d%s,L]*)%)"
  if not (kind and fortran and extents) then refuse("%s has a damaged .npy header", file) end
  local shape = {}
  for digits in extents:gmatch "%d+" do
    shape[#shape + 1] = tonumber(digits)
  end
  return {
    kind = kind,
    size = tonumber(size) or 0,
    big_endian = order == ">",
    fortran = fortran == "True",
    shape = shape,
    first = first,
  }
end

---@param file string
---@param header NpyHeader
---@param asked string?
---@return string
local function element_type(file, header, asked)
  local own = TYPES[header.kind .. header.size]
  local opaque = header.kind:find "[Vui]" or not own and header.kind == "f"
  if asked and opaque and FOREIGN_SIZES[asked] == header.size then return asked end
  if header.kind == "V" or header.kind == "f" and header.size == 1 then
    refuse("%s holds opaque elements of %d bytes; name their type, such as bf16", file, header.size)
  elseif not own then
    local what = REFUSED_KINDS[header.kind] or "an unknown type"
    refuse("%s holds %s, which no buffer can", file, what)
  elseif asked and asked ~= own then
    refuse("%s holds %s, not %s", file, own, asked)
  end
  return own
end

---The elements with the last index moving fastest, and each one's bytes from the least up.
---@param bytes string
---@param header NpyHeader
---@param count integer
---@return string
local function rearrange(bytes, header, count)
  local shape, size = header.shape, header.size
  local strides, index, stride = {}, {}, size
  for step = 1, #shape do
    local axis = header.fortran and step or #shape + 1 - step
    strides[axis], index[axis], stride = stride, 0, stride * shape[axis]
  end
  local blocks, block, at = {}, {}, header.first
  for done = 1, count do
    local element = bytes:sub(at, at + size - 1)
    block[#block + 1] = header.big_endian and element:reverse() or element
    if #block == 4096 or done == count then blocks[#blocks + 1], block = table.concat(block), {} end
    for axis = #shape, 1, -1 do
      index[axis], at = index[axis] + 1, at + strides[axis]
      if index[axis] < shape[axis] then break end
      index[axis], at = 0, at - strides[axis] * shape[axis]
    end
  end
  return table.concat(blocks)
end

---@param file string
---@param bytes string
---@param asked string?
---@return userdata, integer[]
local function load_npy(file, bytes, asked)
  local header = read_header(file, bytes)
  local element, count = element_type(file, header, asked), 1.0
  for _, extent in ipairs(header.shape) do
    count = count * extent
  end
  local present = #bytes - header.first + 1
  if count == 0 then refuse("%s holds an empty array", file) end
  local wanted = count * header.size
  if present ~= wanted then
    local fault = present < wanted and "is cut short" or "has bytes after its array"
    refuse("%s %s: its shape takes %.0f bytes, and it has %d", file, fault, wanted, present)
  end
  if header.big_endian or header.fortran and #header.shape > 1 then
    local data = rearrange(bytes, header, present // header.size)
    return bindings.from_bytes(element, data, 1), header.shape
  end
  return bindings.from_bytes(element, bytes, header.first), header.shape
end

---@param resolver table
---@param file any
---@param asked any
---@return userdata buffer
---@return integer[] shape
return function(resolver, file, asked)
  if type(file) ~= "string" then refuse("host.load takes a file's name, not %s", type(file)) end
  local bytes = resolver:read(file)
  if bytes:sub(1, #MAGIC) == MAGIC then return load_npy(file, bytes, asked) end
  local extension = file:lower():match "%.(%w+)$"
  local other = OTHER_FORMATS[extension == "npy" and bytes:find "^PK" and "npz" or extension]
  if other and asked ~= "u8" and asked ~= "i8" then
    refuse("%s is %s; save one array with numpy.save", file, other)
  end
  if extension == "npy" then refuse("%s is not a .npy file", file) end
  if not asked then refuse("%s is not a .npy file, so host.load needs its type", file) end
  local loaded, buffer = pcall(bindings.from_bytes, asked, bytes, 1)
  if not loaded then refuse("%s: %s", file, buffer) end
  return buffer, { #buffer }
end
