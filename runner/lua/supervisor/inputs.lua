-- The files that a batch's cases read: whether one changed during the run, and what the two sides
-- of an A/B run were each given.
local inputs = {}

---@class Inputs
---@field folders string[] of --kernels
---@field lists table<string, Lookup[]> one copy of each list, which most cases of a sweep share
---@field versions table<string, table<string|integer, integer|string>> each file's hashes, in order
---@field mixed table<Slot, string> a file that was not the same in all of that slot's rounds
local Inputs = {}
Inputs.__index = Inputs

local NONE = {}

---@param folders string[]
---@return Inputs
function inputs.new(folders)
  return setmetatable({ folders = folders, lists = {}, versions = {}, mixed = {} }, Inputs)
end

---A bundled file and a file on disk can have the same path, so the path alone is not enough.
---@param lookup Lookup
---@return string
local function identity(lookup)
  return (lookup.role or "") .. "\0" .. (lookup.path or lookup.name)
end

---@param reads Lookup[]
---@return table<string, Lookup> found
local function by_name(reads)
  local found = {}
  for _, lookup in ipairs(reads) do
    if lookup.hash and lookup.near ~= "variable" then found[lookup.name] = lookup end
  end
  return found
end

---@param reads Lookup[]
---@return Lookup[] shared
function Inputs:intern(reads)
  local parts = {}
  for i, lookup in ipairs(reads) do
    parts[i] = identity(lookup) .. "\0" .. lookup.name .. "\0" .. (lookup.hash or "")
  end
  local key = table.concat(parts, "\0")
  if self.lists[key] then return self.lists[key] end
  self.lists[key] = reads
  for _, lookup in ipairs(reads) do
    -- A journal of the first release has no paths, and one name can then be several files.
    if lookup.hash and lookup.path then
      local versions = self.versions[identity(lookup)] or {}
      self.versions[identity(lookup)] = versions
      if not versions[lookup.hash] then
        versions[#versions + 1] = lookup.hash
        versions[lookup.hash] = #versions
      end
    end
  end
  return reads
end

---@param slot Slot
---@param reads Lookup[] of one of its rounds
function Inputs:add(slot, reads)
  reads = self:intern(reads)
  slot.reads = slot.reads or reads
  if slot.reads == reads then return end
  local before = by_name(slot.reads)
  for name, lookup in pairs(by_name(reads)) do
    if before[name] and before[name].hash ~= lookup.hash then
      self.mixed[slot] = lookup.path or name
    end
  end
end

---@param slot Slot
---@param warnings string[] receives one for each of its files that changed during the run
function Inputs:warn_of_changes(slot, warnings)
  if self.mixed[slot] then
    local warning = "%s changed between its repeats, so this time mixes versions"
    table.insert(warnings, warning:format(self.mixed[slot]))
    return
  end
  local told = {}
  for _, lookup in ipairs(slot.reads) do
    local versions = lookup.hash and self.versions[identity(lookup)] or NONE
    if #versions > 1 and not told[versions] then
      told[versions] = true
      local warning = "%s changed during the run, and this case read version %d of %d"
      table.insert(warnings, warning:format(lookup.path, versions[lookup.hash], #versions))
    end
  end
end

---@param lookup Lookup
---@return string
local function place_of(lookup)
  local path = lookup.path or lookup.name
  return (lookup.role or ""):find "^bundled" and "the bundled " .. path or path
end

---What the two sides of one case read, file by file.
---@param second Slot of variant 2
---@return SideFile[] files
---@return boolean same whether both read the very same bytes
function Inputs:sides(second)
  local firsts, seconds = by_name(second.other.reads), by_name(second.reads)
  local files, same = {}, true
  for name in pairs(firsts) do
    same = same and seconds[name] ~= nil
  end
  for name, new in pairs(seconds) do
    local base = firsts[name]
    same = same and base ~= nil and base.hash == new.hash
    -- A library that both sides load from the same place, such as libstdc++, is of no interest.
    local is_shared = base and new.role == "path" and name:find "%.so" and base.hash == new.hash
    if base and not is_shared then
      local one_lacks_it = (base.role == "option") ~= (new.role == "option")
      files[#files + 1] = {
        name = name,
        base = place_of(base),
        new = place_of(new),
        same = base.hash == new.hash,
        lacking = one_lacks_it and self.folders[base.role == "option" and 2 or 1] or nil,
      }
    end
  end
  return files, same
end

return inputs
