-- The directory of a zip archive, as PKWARE's APPNOTE describes it, with its 64-bit extensions.
local stored = require "bindings.lua.formats.stored"

local zip = {}

---@class ZipMember
---@field name string
---@field flags integer
---@field method integer
---@field crc integer
---@field size integer
---@field stored_size integer
---@field header integer the offset of its local header
---@field offset integer of its data, once it has been located

local END, END_64, LOCATOR_64, ENTRY, LOCAL = "PK\5\6", "PK\6\6", "PK\6\7", "PK\1\2", "PK\3\4"
local END_BYTES, END_64_BYTES, LOCATOR_BYTES, ENTRY_BYTES, LOCAL_BYTES = 22, 56, 20, 46, 30
local LONGEST_COMMENT = 0xffff
local EXTRA_64, IN_EXTRA = 1, 0xffffffff
local STORED, DEFLATED, ENCRYPTED = 0, 8, 1

---Deflate cannot make data smaller than this.
local BEST_RATIO = 1032

---@param head string
---@return boolean
function zip.begins(head)
  return head:sub(1, 4) == LOCAL or head:sub(1, 4) == END
end

---@param file Stored
---@param offset integer
---@param count integer
---@return string
local function read_exactly(file, offset, count)
  assert(offset >= 0 and count >= 0 and count <= file.size - offset)
  return file:read(offset, count)
end

---@param file Stored
---@return string bytes of the directory
local function read_directory(file)
  local start = math.max(file.size - END_BYTES - LONGEST_COMMENT - LOCATOR_BYTES, 0)
  local tail = file:read(start, file.size - start)
  local at = assert(tail:match(".*()" .. END))
  local size, offset = string.unpack("<I4I4", tail, at + 12)
  if at > LOCATOR_BYTES and tail:find("^" .. LOCATOR_64, at - LOCATOR_BYTES) then
    local record = read_exactly(file, string.unpack("<i8", tail, at - 12), END_64_BYTES)
    assert(record:sub(1, 4) == END_64)
    size, offset = string.unpack("<i8i8", record, 41)
  end
  return read_exactly(file, offset, size)
end

---Numbers that do not fit in 32 bits are in an extra field.
---@param member ZipMember
---@param extra string
local function widen(member, extra)
  local at = 1
  while at + 3 <= #extra do
    local kind, field, next_at = string.unpack("<I2s2", extra, at)
    local inside = 1
    for _, key in ipairs(kind == EXTRA_64 and { "size", "stored_size", "header" } or {}) do
      if member[key] == IN_EXTRA then
        member[key], inside = string.unpack("<i8", field, inside)
      end
    end
    at = next_at
  end
end

---@param file Stored
---@return ZipMember[]
local function read_members(file)
  local directory, members, at = read_directory(file), {}, 1
  while at <= #directory do
    assert(directory:find("^" .. ENTRY, at))
    local member = { header = string.unpack("<I4", directory, at + 42) }
    member.flags, member.method = string.unpack("<I2I2", directory, at + 8)
    member.crc, member.stored_size, member.size = string.unpack("<I4I4I4", directory, at + 16)
    local name_bytes, extra_bytes, comment_bytes = string.unpack("<I2I2I2", directory, at + 28)
    local extra_at = at + ENTRY_BYTES + name_bytes
    member.name = directory:sub(at + ENTRY_BYTES, extra_at - 1)
    widen(member, directory:sub(extra_at, extra_at + extra_bytes - 1))
    table.insert(members, member)
    at = extra_at + extra_bytes + comment_bytes
  end
  return members
end

---@param file Stored
---@return ZipMember[]
function zip.members(file)
  local is_whole, members = pcall(read_members, file)
  if not is_whole then
    stored.refuse("%s is a zip archive that is cut short or damaged", file.name)
  end
  return members
end

---@param file Stored
---@param member ZipMember
local function find_data(file, member)
  local header = read_exactly(file, member.header, LOCAL_BYTES)
  local name_bytes, extra_bytes = string.unpack("<I2I2", header, 27)
  member.offset = member.header + LOCAL_BYTES + name_bytes + extra_bytes
  assert(header:sub(1, 4) == LOCAL)
  assert(member.stored_size >= 0 and member.stored_size <= file.size - member.offset)
  assert(member.size >= 0 and member.size <= member.stored_size * BEST_RATIO)
end

---Gives the member its `offset`, and refuses one that cannot be read.
---@param file Stored
---@param member ZipMember
---@param shown string
function zip.locate(file, member, shown)
  if member.flags & ENCRYPTED ~= 0 then stored.refuse("%s is encrypted", shown) end
  if member.method ~= STORED and member.method ~= DEFLATED then
    local message = "%s is compressed by zip's method %d; save it with numpy.savez_compressed"
    stored.refuse(message, shown, member.method)
  end
  if not pcall(find_data, file, member) then stored.refuse("%s is damaged", shown) end
end

return zip
