-- The safetensors format: the length of a header in 8 bytes, the header as JSON, and the data of
-- all tensors, little-endian and in C order.
local json = require "gpubench.json"
local stored = require "bindings.lua.formats.stored"

local safetensors = {}

local refuse = stored.refuse

local LENGTH_BYTES = 8

---The same limit as in the format's own library.
local LONGEST_HEADER = 100000000

-- stylua: ignore
local TYPES = {
  BOOL = "u8", I8 = "i8", U8 = "u8", I16 = "i16", U16 = "u16", I32 = "i32", U32 = "u32",
  I64 = "i64", U64 = "u64", F16 = "f16", BF16 = "bf16", F32 = "f32", F64 = "f64",
  F8_E4M3 = "f8e4m3", F8_E5M2 = "f8e5m2",
}

---@class TensorEntry
---@field dtype string
---@field shape integer[]
---@field data_offsets [integer, integer] from the end of the header

---@param head string
---@return boolean
function safetensors.begins(head)
  return (head:find '^....\0\0\0\0{%s*"%C%C%C' or head:find "^.\0\0\0\0\0\0\0{} *$") ~= nil
end

---@param file Stored
---@return table<string, any> entries
---@return integer start of the data
local function read_header(file)
  local length = string.unpack("<i8", file.head)
  if length > LONGEST_HEADER then
    refuse("%s has a header of %d bytes, and the format allows 100 MB", file.name, length)
  end
  if length > file.size - LENGTH_BYTES then refuse("%s is cut short in its header", file.name) end
  local entries, problem = json.decode(file:read(LENGTH_BYTES, length))
  if not entries then refuse("%s has a damaged header: %s", file.name, problem) end
  entries.__metadata__ = nil
  return entries, LENGTH_BYTES + length
end

---@param list any
---@return boolean
local function are_counts(list)
  if type(list) ~= "table" then return false end
  for key, value in pairs(list) do
    if math.type(key) ~= "integer" or math.type(value) ~= "integer" or value < 0 then
      return false
    end
  end
  return true
end

---@param entry any
---@return boolean
local function is_entry(entry)
  return type(entry) == "table"
    and type(entry.dtype) == "string"
    and are_counts(entry.shape)
    and are_counts(entry.data_offsets)
    and #entry.data_offsets == 2
    and entry.data_offsets[1] <= entry.data_offsets[2]
end

---@param file Stored
---@param wanted Wanted
---@return userdata buffer
---@return integer[] shape
function safetensors.load(file, wanted)
  local entries, start = read_header(file)
  local names = {}
  for name in pairs(entries) do
    names[#names + 1] = name
  end
  local name = file:choose(names, wanted)
  local entry, shown = entries[name], ("'%s' in %s"):format(name, file.name)
  if not is_entry(entry) then refuse("%s has a damaged entry in the header", shown) end
  ---@cast entry TensorEntry
  local element, first, last = TYPES[entry.dtype], table.unpack(entry.data_offsets)
  if not element then refuse("%s holds %s, which no buffer can", shown, entry.dtype) end
  if (wanted.type or element) ~= element then
    refuse("%s holds %s, not %s", shown, element, wanted.type)
  end
  if last > file.size - start then
    refuse("%s is cut short before the end of '%s'", file.name, name)
  end
  stored.check_size(shown, entry.shape, tonumber(element:match "%d+") // 8, last - first)
  local shape = table.move(entry.shape, 1, #entry.shape, 1, {})
  local layout = { offset = start + first, bytes = last - first, shape = shape }
  return stored.read_array(shown, element, file.from, layout)
end

return safetensors
