-- host.load: an array of a .npy, .npz or safetensors file, or raw little-endian elements, as a host
-- buffer and its shape. A file is known by how it begins, whatever its name.
local keys = require "gpubench.keys"
local npy = require "bindings.lua.formats.npy"
local npz = require "bindings.lua.formats.npz"
local others = require "bindings.lua.formats.others"
local safetensors = require "bindings.lua.formats.safetensors"
local stored = require "bindings.lua.formats.stored"
local zip = require "bindings.lua.formats.zip"

local refuse = stored.refuse

local OWN_EXTENSIONS = { npy = true, npz = true, safetensors = true }

---@param asked any
---@return Wanted
local function read_wanted(asked)
  if type(asked) ~= "table" then asked = { type = asked } end
  local unknown, message = keys.unknown(asked, { "name", "type" }, "host.load")
  if unknown then refuse("%s", message) end
  for key, value in pairs(asked) do
    if type(value) ~= "string" then refuse("host.load's %s must be a string", key) end
  end
  return asked
end

---@param file Stored
---@param wanted Wanted
---@return userdata buffer
---@return integer[] shape
local function load(file, wanted)
  local name, head = file.name, file.head
  local extension = name:lower():match "%.(%w+)$"
  -- Any other file may be wanted for its bytes, as by a decompressor.
  local as_bytes = (wanted.type == "u8" or wanted.type == "i8")
    and not (wanted.name or OWN_EXTENSIONS[extension])
  if not as_bytes and zip.begins(head) then return npz(file, wanted) end
  if not as_bytes and safetensors.begins(head) then return safetensors.load(file, wanted) end

  local is_npy = head:sub(1, #npy.MAGIC) == npy.MAGIC
  local other = others.stand_in(head) or not (is_npy or as_bytes) and others.format(head, extension)
  if other then refuse("%s is %s", name, other) end
  if OWN_EXTENSIONS[extension] and not is_npy then
    refuse("%s is not a .%s file", name, extension)
  end
  if wanted.name then refuse("%s has no named arrays, as .npz and safetensors files do", name) end
  if not (is_npy or wanted.type) then
    refuse("%s is not a .npy file, so host.load needs its type", name)
  end

  local element, layout = wanted.type, { offset = 0, bytes = file.size }
  if is_npy then
    element, layout = npy.describe(name, head, file.size, wanted.type)
  end
  return stored.read_array(name, element --[[@as string]], file.from, layout)
end

---The file is hashed before it is read, so an edit between the two cannot pass for no change.
---@param resolver Resolver
---@param name any
---@param asked any a type, or a table with `name` and `type`
---@return userdata buffer
---@return integer[] shape
return function(resolver, name, asked)
  if type(name) ~= "string" then refuse("host.load takes a file's name, not %s", type(name)) end
  local wanted = read_wanted(asked)
  local located, problem = resolver:look_up(name)
  if not located then error(problem or resolver:not_found(name), 0) end
  local file <close> = stored.open(name, located)
  return load(file, wanted)
end
