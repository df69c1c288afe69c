-- A data file, on disk or in memory, and what the readers of all formats share.
local bindings = require "gpubench.bindings"
local keys = require "gpubench.keys"

---@class Stored
---@field name string as the script gave it
---@field size integer
---@field head string its first bytes
---@field from string|file* all of its bytes, or the open file
local Stored = {}
Stored.__index = Stored

---What host.load was asked for.
---@class Wanted
---@field type? string
---@field name? string of an array, in a file of several

---@class ShapedLayout: ArrayLayout
---@field shape? integer[] for the buffer

local stored = {}

---Far more than the header of any array that a buffer can hold.
stored.HEAD_BYTES = 1 << 20

local MOST_LISTED = 8

---@param format string
function stored.refuse(format, ...)
  error(format:format(...), 0)
end

---@param name string
---@param located Located
---@return Stored file to be closed
function stored.open(name, located)
  local file = setmetatable({ name = name, size = located.size, from = located.bytes }, Stored)
  file.from = file.from or assert(io.open(located.real, "rb"))
  file.head = file:read(0, stored.HEAD_BYTES)
  -- A virtual file, as under /proc, reports no size.
  if #file.head < stored.HEAD_BYTES then
    file:__close()
    file.from, file.size = file.head, #file.head
  end
  return file
end

function Stored:__close()
  local from = self.from
  if type(from) ~= "string" then from:close() end
end

---@param offset integer
---@param count integer
---@return string bytes fewer where the file ends
function Stored:read(offset, count)
  local from = self.from
  if type(from) == "string" then return from:sub(offset + 1, offset + count) end
  return from:seek("set", offset) and from:read(count) or ""
end

---The name that was asked for or, where none was, that of the file's only array.
---@param names string[]
---@param wanted Wanted
---@return string
function Stored:choose(names, wanted)
  if #names == 0 then stored.refuse("%s holds no arrays", self.name) end
  local name = wanted.name or #names == 1 and names[1]
  local distances = {}
  for _, other in ipairs(names) do
    if other == name then return other end
  end
  for _, other in ipairs(names) do
    distances[other] = name and keys.distance(name, other) or 0
  end
  table.sort(names, function(a, b)
    if distances[a] ~= distances[b] then return distances[a] < distances[b] end
    return a < b
  end)
  local listed = table.concat(names, ", ", 1, math.min(#names, MOST_LISTED))
    .. (#names > MOST_LISTED and (" and %d more"):format(#names - MOST_LISTED) or "")
  local fault = name and ("has no array '%s'"):format(name)
    or ("holds several arrays, so choose one, as in { name = %q }"):format(names[1])
  error(("%s %s; it has %s"):format(self.name, fault, listed), 0)
end

---Refuses an array whose size in bytes does not match its shape.
---@param shown string
---@param shape integer[]
---@param element_size integer
---@param present integer
function stored.check_size(shown, shape, element_size, present)
  local wanted = 1.0 * element_size
  for _, extent in ipairs(shape) do
    wanted = wanted * extent
  end
  if wanted == 0 then stored.refuse("%s holds an empty array", shown) end
  if present == wanted then return end
  local fault = present < wanted and "is cut short" or "has bytes after its array"
  stored.refuse("%s %s: its shape takes %.0f bytes, and it has %d", shown, fault, wanted, present)
end

---@param shown string
---@param element string
---@param from string|file*
---@param layout ShapedLayout
---@return userdata buffer
---@return integer[] shape
function stored.read_array(shown, element, from, layout)
  local loaded, buffer = pcall(bindings.read_array, element, from, layout)
  if not loaded then stored.refuse("%s: %s", shown, buffer) end
  return buffer, layout.shape or { #buffer }
end

return stored
