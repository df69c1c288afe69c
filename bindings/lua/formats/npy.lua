-- NumPy's .npy format: a header that is a Python dictionary, and then one array.
local stored = require "bindings.lua.formats.stored"

local npy = {}

local refuse = stored.refuse

local MAGIC = "\x93NUMPY"
npy.MAGIC = MAGIC

local TYPES = {
  b1 = "u8", i1 = "i8", u1 = "u8", i2 = "i16", u2 = "u16", i4 = "i32", u4 = "u32",
  i8 = "i64", u8 = "u64", f2 = "f16", f4 = "f32", f8 = "f64",
}

local REFUSED_KINDS = {
  O = "Python objects", c = "complex numbers", S = "strings", U = "strings",
  M = "dates", m = "time spans", f = "extended-precision floats",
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
---@field saved_as? string the type that buffer:save named, where NumPy lacks it

---@param file string
---@param bytes string its first ones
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
    saved_as = text:match "} # gpubench: (%w+)",
  }
end

---@param file string
---@param header NpyHeader
---@param asked string?
---@return string
local function element_type(file, header, asked)
  local own = TYPES[header.kind .. header.size]
  if header.kind == "V" and FOREIGN_SIZES[header.saved_as] == header.size then
    local saved = header.saved_as --[[@as string]]
    if asked and asked ~= saved then refuse("%s holds %s, not %s", file, saved, asked) end
    return saved
  end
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

---@param file string for messages
---@param head string
---@param size integer of the file
---@param asked string?
---@return string element
---@return ShapedLayout
function npy.describe(file, head, size, asked)
  if head:sub(1, #MAGIC) ~= MAGIC then refuse("%s is not a .npy file", file) end
  local header = read_header(file, head)
  local element, present = element_type(file, header, asked), size - header.first + 1
  stored.check_size(file, header.shape, header.size, present)
  local layout = {
    offset = header.first - 1,
    bytes = present,
    big_endian = header.big_endian,
    fortran_shape = header.fortran and header.shape or nil,
    shape = header.shape,
  }
  return element, layout
end

return npy
