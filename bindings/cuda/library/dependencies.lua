-- Reports the shared libraries that a library needs, at any depth, so that --resume sees a change
-- to one. The dynamic loader is asked what it loaded and where it looked.
local files = require "gpubench.files"
local loaded = require "gpubench.loaded"
local loader = require "bindings.cuda.library.loader"
local options = require "bindings.sources.options"
local paths = require "bindings.sources.paths"

local dependencies = {}

---The C library and the driver belong to the machine, as they do for every other case.
local OF_MACHINE = options.set_of "libc libm libdl libpthread librt libutil libcuda"

---A loaded library does not change when its file does, so its first look-ups are kept.
---@type table<lightuserdata, Lookup[]>
local lookups_of = {}

---@type string?
local copies_folder

---Whether the path is among the loader's temporary copies, whose originals have been reported.
---@param path string
---@return boolean
local function is_copy(path)
  copies_folder = copies_folder or files.real_path(paths.folder_of(loader.write("x", "")) .. "/..")
  local folder = files.real_path(paths.folder_of(path))
  return folder ~= nil and paths.after(folder .. "/", assert(copies_folder)) ~= nil
end

---Reports the file, and each place before it where a new file of that name would be found first.
---@param resolver Resolver
---@param need LoadedNeed
---@param folders string[]
local function note(resolver, need, folders)
  resolver:note(need.path)
  for _, folder in ipairs(folders) do
    local path = paths.join(folder, need.name)
    if path == need.path then return end
    local is_default = folder:find "^/lib" or folder:find "^/usr/lib"
    if not (is_default or is_copy(path)) then resolver:note(path) end
  end
end

---@param resolver Resolver
---@param handle lightuserdata
---@param seen table<lightuserdata|string, true> handles, and real paths that have been reported
local function note_needs(resolver, handle, seen)
  local folders = loaded.folders(handle)
  for _, need in ipairs(loaded.needs(handle)) do
    local is_machines = OF_MACHINE[need.name:match "^[^.]*"] or need.name:find "^ld%-linux"
    if not (seen[need.handle] or is_machines) then
      seen[need.handle] = true
      local is_reported = seen[files.real_path(need.path)] or is_copy(need.path)
      if not is_reported then note(resolver, need, folders) end
      note_needs(resolver, need.handle, seen)
    end
  end
end

---As loader.load. A missing library may exist by the next run, so --resume never reuses a failure.
---@param resolver Resolver
---@param file LibraryFile
---@param needs table<string|integer, LibraryFile>
---@return lightuserdata handle
function dependencies.load(resolver, file, needs)
  resolver:note_variables "LD_LIBRARY_PATH"
  local is_loaded, handle = pcall(loader.load, file, needs)
  if not is_loaded then
    resolver:note_unknown(file.shown)
    error(handle, 0)
  end
  if lookups_of[handle] then
    resolver:replay(lookups_of[handle])
    return handle
  end
  local lookups, seen = {}, {}
  for _, need in ipairs(needs) do
    seen[need.path] = true
  end
  note_needs(resolver:recording(function(lookup) table.insert(lookups, lookup) end), handle, seen)
  lookups_of[handle] = lookups
  return handle
end

return dependencies
