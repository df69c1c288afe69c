-- Reports the data files that Python has read. A module may keep what it read in a global, so each
-- case depends on all that its process has read so far.
local data_files = {}

---A journal's entry for each case lists them all. With more than this, --resume reuses no result.
local MOST_FILES = 1000

---@type table<string, Lookup>
local lookups = {}
local count = 0

---Hashes files, which takes long for large ones.
---@param resolver Resolver
---@param paths string[] that the case has read
function data_files.add(resolver, paths)
  local function keep(lookup) lookups[lookup.name] = lookup end
  local recorder = setmetatable({ on_lookup = keep }, { __index = resolver })
  for _, path in ipairs(paths) do
    count = count + (lookups[path] and 0 or 1)
    if count > MOST_FILES then return end
    recorder:note(path)
  end
end

---@param resolver Resolver
function data_files.report(resolver)
  if count > MOST_FILES then return resolver:note_unknown "Python's data files" end
  for _, lookup in pairs(lookups) do
    resolver.on_lookup(lookup)
  end
end

return data_files
