-- NumPy's .npz format: a zip archive with a .npy file for each array, compressed or not.
local files = require "gpubench.files"
local npy = require "bindings.lua.formats.npy"
local stored = require "bindings.lua.formats.stored"
local zip = require "bindings.lua.formats.zip"

---@param file Stored
---@return table<string, ZipMember> arrays by name
---@return string[] names
local function list_arrays(file)
  local members, arrays, names = zip.members(file), {}, {}
  for _, member in ipairs(members) do
    if member.name:find "/data%.pkl$" then
      local advice = "save its tensors with safetensors.torch.save_file or numpy.savez"
      stored.refuse("%s is a PyTorch checkpoint; %s", file.name, advice)
    end
    -- The archiver of macOS adds a file of attributes for each one.
    local name = not member.name:find "^__MACOSX/" and member.name:match "^(.*)%.npy$"
    if name then
      names[#names + 1] = not arrays[name] and name or nil
      arrays[name] = member
    end
  end
  if members[1] and not names[1] then
    stored.refuse("%s is a zip archive without .npy files; unpack it", file.name)
  end
  return arrays, names
end

---@param file Stored
---@param wanted Wanted
---@return userdata buffer
---@return integer[] shape
return function(file, wanted)
  local arrays, names = list_arrays(file)
  local name = file:choose(names, wanted)
  local member, shown = arrays[name], ("'%s' in %s"):format(name, file.name)
  zip.locate(file, member, shown)
  local start <close> = files.open_member(file.from, member)
  local head, problem = start:read(stored.HEAD_BYTES)
  if problem then stored.refuse("%s is damaged", shown) end
  local element, layout = npy.describe(shown, head or "", member.size, wanted.type)
  -- A member cannot seek, so it is read again from its start.
  local stream <close> = files.open_member(file.from, member)
  assert(stream:read(layout.offset))
  layout.offset = nil
  return stored.read_array(shown, element, stream, layout)
end
