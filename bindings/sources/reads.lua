-- Turns the files that a compiler read from disk into look-ups, by the names under which a pack
-- would hold them, and adds the places where a new file would hide one.
local files = require "gpubench.files"
local paths = require "bindings.sources.paths"

local reads = {}

---@class FileRead
---@field path string as the compiler opened it
---@field includer? string a path, or a header's name
---@field changed boolean while the compiler ran
---@field is_system boolean in a folder that the compiler searches unasked

---@class CompilerReads
---@field [integer] FileRead
---@field serial integer the same for a compile that is remembered
---@field unknown boolean the compiler would not tell
---@field failed boolean

---A folder as a script names it, and the folders on disk that the compiler searches for it.
---@class Place
---@field name string
---@field near string
---@field paths string[]
---@field is_own? boolean it is there because the source lies in it

---Reports the look-up if it finds the file that the compiler read, or nothing. If it finds another
---file, the #include cannot have been spelled that way.
---@param finder Resolver
---@param place Place
---@param spelling string
---@param real string?
---@return Located? located where it leads to the file
local function try(finder, place, spelling, real)
  local name = paths.join(place.name, spelling)
  local located = finder:locate(name, place.near)
  if located and located.real ~= real then return nil end
  return finder:look_up(name, place.near) and located
end

---@param finder Resolver
---@param places Place[] in the order of the search
---@param path string
---@return Located? located the file under a name that the resolver knows
local function account_for(finder, places, path)
  local real, own = files.real_path(path), nil
  for last, place in ipairs(places) do
    for _, folder in ipairs(place.paths) do
      local spelling = paths.after(path, folder)
      for i = 1, spelling and last or 0 do
        local located = try(finder, places[i], spelling --[[@as string]], real)
        own = own or located
      end
    end
  end
  return own
end

---@param finder Resolver
---@param source Source
---@param list CompilerReads
function reads.report(finder, source, list)
  local named = setmetatable({}, { __index = source.found }) ---@type table<string, Located>
  local certain = not list.unknown
  for _, file in ipairs(list) do
    local places = { table.unpack(source.places) }
    local includer = file.includer and named[file.includer]
    if includer then
      local name, near = paths.folder_of(includer.name), includer.root.role
      local folders = finder:real_folders(name, near, true)
      table.insert(folders, paths.folder_of(file.includer))
      table.insert(places, 1, { name = name, near = near, paths = folders })
    end
    named[file.path] = account_for(finder, places, file.path)
    -- What the linker found by itself cannot be taken from a pack.
    local reader = not file.path:find "%.[ao]$" and "working" or nil
    if not named[file.path] then finder:note(file.path, reader) end
    if file.is_system then finder:note_variables("CPATH", "CPLUS_INCLUDE_PATH") end
    certain = certain and not file.changed
  end
  -- A compiler does not list a header that it could not find, and that may exist by the next run.
  local may_lack_header = list.failed and (source.open_ended or #list > 0)
  if may_lack_header or not certain then finder:note_unknown(source.name) end
end

return reads
