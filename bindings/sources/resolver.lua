-- Finds a script's kernels, headers, data and modules: in its pack, then under --kernels, beside
-- the script, in ../kernels from it, and last among the bundled files. Without --trust nothing
-- outside those folders can be read. Every look-up is reported, for --resume and `pack`.
local embedded = require "gpubench.embedded"
local files = require "gpubench.files"
local hashes = require "bindings.sources.hashes"
local options = require "bindings.sources.options"
local paths = require "bindings.sources.paths"
local plain = require "bindings.sources.plain"
local sources = require "bindings.sources.text"

---A place where names are looked up: one of `files`, `folder` and `prefix`.
---@class Root
---@field role "pack"|"option"|"script"|"kernels"|"bundled scripts"|"bundled kernels"|"working"
---@field files? table<string, string>
---@field folder? string
---@field real? string what it makes readable; nil where a link leads it elsewhere
---@field prefix? string

---What a look-up gave. Repeating it tells whether anything has changed since.
---@class Lookup
---@field name string
---@field near? string the role of the root that was preferred, "header", or one of DIRECT;
---nil for a file that the script asked for
---@field hash? string nil when there was no such file
---@field role? string of the root that had it
---@field path? string where it was found, for messages

---@class Located
---@field name string
---@field path string for messages
---@field root Root
---@field size integer
---@field real? string of a file on disk
---@field bytes? string of any other

---@class Found: Located
---@field bytes string

---@class ResolverOptions
---@field path string the script's
---@field bundled? boolean
---@field kernels? string
---@field trust? boolean
---@field on_lookup? fun(lookup: Lookup, found: Located?)

---@class Resolver
---@field roots Root[]
---@field trust? boolean
---@field on_lookup fun(lookup: Lookup, found: Located?)
---@field sources table<string, { source: Source, lookups: Lookup[] }>
---@field remembered integer how many `sources` there are
local Resolver = {}
Resolver.__index = Resolver

local resolver = {
  normalise = paths.normalise,
  folder_of = paths.folder_of,
  join = paths.join,
  text = plain.text,
}

---The `near` and `role` of look-ups that go past the roots: a path that a script opened, one that a
---compiler did, files that a compiler did not name, and a variable of the environment.
local DIRECT = { path = true, working = true, unknown = true, variable = true }

local OUTSIDE = " is outside the script's folders; --trust allows reading it"

---The same for look-ups that mean the same.
---@param lookup Lookup
---@return string
function resolver.key(lookup)
  return (lookup.near or "") .. ":" .. lookup.name
end

---Whether it is of a file that was read from where it lies, and that no pack can stand in for.
---@param lookup Lookup
---@return boolean
function resolver.is_direct(lookup)
  return lookup.role == "path" or lookup.role == "working"
end

---@param settings ResolverOptions
---@return Root[]
local function roots_for(settings)
  local roots = {}
  local function add_folder(role, folder)
    local real = folder and files.real_path(folder)
    local root = real and { role = role, folder = folder, real = real }
    roots[#roots + 1] = root
    return root
  end
  local beside = paths.folder_of(settings.path)
  add_folder("option", settings.kernels)
  if settings.bundled then
    roots[#roots + 1] = { role = "script", prefix = beside }
  else
    add_folder("script", beside)
    -- The user named the other folders. This one may be a link that came with the script.
    local kernels = add_folder("kernels", paths.join(beside, "../kernels"))
    local parent = files.real_path(paths.join(beside, ".."))
    if kernels and kernels.real ~= paths.join(parent or "/", "kernels") then kernels.real = nil end
  end
  roots[#roots + 1] = { role = "bundled kernels", prefix = "kernels" }
  roots[#roots + 1] = { role = "bundled scripts", prefix = "scripts" }
  return roots
end

---@param settings ResolverOptions
---@return Resolver
function resolver.new(settings)
  return setmetatable({
    roots = roots_for(settings),
    trust = settings.trust,
    on_lookup = settings.on_lookup or function() end,
    sources = {},
    remembered = 0,
  }, Resolver)
end

---@param packed table<string, string>
function Resolver:add_pack(packed)
  table.insert(self.roots, 1, { role = "pack", files = packed })
end

---@param real string a path without links
---@return boolean
function Resolver:may_read(real)
  for _, root in ipairs(self.roots) do
    if root.real and paths.after(real, root.real) then return true end
  end
  return self.trust or false
end

---@param near? string the role of a root to try early; a pack and --kernels still come first
---@param only_early? boolean
---@return Root[]
function Resolver:roots_near(near, only_early)
  if near == "working" then return { { role = "working", folder = "." } } end
  local early, late = {}, {}
  for _, root in ipairs(self.roots) do
    local first = root.role == "pack" or root.role == "option" or root.role == near
    table.insert(first and early or late, root)
  end
  return only_early and early or table.move(late, 1, #late, #early + 1, early)
end

---The folders on disk that a folder's name stands for.
---@param name string
---@param near string
---@param only_early? boolean
---@return string[]
function Resolver:real_folders(name, near, only_early)
  local list = {}
  local function add(path)
    local real = files.real_path(path)
    list[#list + 1] = real and files.kind(real) == "folder" and real or nil
  end
  if name:sub(1, 1) == "/" then
    add(name)
    return list
  end
  for _, root in ipairs(self:roots_near(near, only_early)) do
    local real = root.folder and files.real_path(root.folder)
    if real and self:may_read(paths.join(real, "")) then add(paths.join(root.folder, name)) end
  end
  return list
end

---@param root Root
---@param name string
---@return Located?
---@return string? problem why a file that is there cannot be had
function Resolver:locate_in(root, name)
  if not root.folder then
    local path = root.files and name or paths.normalise(paths.join(root.prefix, name))
    local is_bundled = root.prefix and (path:find "^scripts/" or path:find "^kernels/")
    local bytes = root.files and root.files[name] or is_bundled and embedded.read(path) or nil
    return bytes and { name = name, path = path, root = root, size = #bytes, bytes = bytes }
  end
  local path = paths.join(root.folder, name)
  local real = files.real_path(path)
  local kind, size = files.kind(real or "")
  if not real or kind ~= "file" then return nil end
  if not self:may_read(real) then
    local is_linked = root.role == "kernels" and not root.real
    return nil, path .. OUTSIDE .. (is_linked and (" (%s is a link)"):format(root.folder) or "")
  end
  return { name = name, path = paths.normalise(path), root = root, size = size, real = real }
end

---Where a name leads. Nothing is read or reported.
---@param name string
---@param near? string
---@return Located?
---@return string? problem about a file that is there, but cannot be had
function Resolver:locate(name, near)
  if name:find("\0", 1, true) then error("a file's name cannot hold a zero byte", 0) end
  name = paths.normalise(name)
  for _, root in ipairs(self:roots_near(near)) do
    local located, problem = self:locate_in(root, name)
    -- Going on to a later folder would quietly measure another file of that name.
    if located or problem then return located, problem end
  end
end

---@param located Located
---@return string? bytes
---@return string? problem
function resolver.contents(located)
  if located.bytes then return located.bytes end
  local file <close>, problem = io.open(located.real, "rb")
  if not file then return nil, problem end
  local bytes, read_problem = file:read "a"
  return bytes, read_problem and located.path .. ": " .. read_problem
end

---@param located Located?
---@return string? hash
---@return string? problem
local function hash_of(located)
  if not located then return nil end
  if located.bytes then return files.hash(located.bytes) end
  return hashes.of(located.real)
end

---@param name string
---@param near? string
---@param located Located?
---@param problem string?
---@return Located?
---@return string? problem
function Resolver:report(name, near, located, problem)
  local hash, unreadable = hash_of(located)
  if not hash then located = nil end
  local lookup = { name = paths.normalise(name), near = near, hash = hash }
  lookup.role = located and located.root.role
  lookup.path = located and located.path
  self.on_lookup(lookup, located)
  return located, problem or unreadable
end

---Like `find`, but a file on disk is left there, so it may be of any size.
---@param name string
---@param near? string
---@return Located?
---@return string? problem
function Resolver:look_up(name, near)
  return self:report(name, near, self:locate(name, near))
end

---@param name string
---@param near? string the role of a root to try early; a pack and --kernels still come first
---@return Found?
---@return string? problem about a file that is there, but cannot be had
function Resolver:find(name, near)
  local located, problem = self:locate(name, near)
  if located then
    located.bytes, problem = resolver.contents(located)
  end
  local found = located and located.bytes and located or nil ---@cast found Found?
  self:report(name, near, found)
  return found, problem
end

---Reports a file that is read by its own path, past the resolver's folders. The path is kept as it
---is, so that a link which is turned elsewhere, or another working folder, counts as a change.
---@param path string as the system would take it, from the working folder
---@param reader? "working" for a compiler; by default it is a trusted script
function Resolver:note(path, reader)
  path = path:match "^[^\0]*"
  local near, hash = reader or "path", hashes.of(path)
  self.on_lookup {
    name = path,
    near = near,
    hash = hash,
    role = hash and near,
    path = hash and path,
  }
end

---Reports that something depends on files which cannot be named, so that no result of it is reused.
---@param name string
function Resolver:note_unknown(name)
  self.on_lookup { name = name, near = "unknown", hash = hashes.UNKNOWN }
end

---Reports variables of the environment that say where files are found.
---@param ... string
function Resolver:note_variables(...)
  for _, name in ipairs { ... } do
    self.on_lookup { name = name, near = "variable", hash = hashes.of_variable(name) }
  end
end

---A resolver that also passes its look-ups to `keep`.
---@param keep fun(lookup: Lookup)
---@return Resolver
function Resolver:recording(keep)
  return setmetatable({
    on_lookup = function(lookup, found)
      keep(lookup)
      self.on_lookup(lookup, found)
    end,
  }, { __index = self })
end

---Reports look-ups again, as they were when they were made.
---@param lookups Lookup[]
function Resolver:replay(lookups)
  for _, lookup in ipairs(lookups) do
    self.on_lookup(lookup)
  end
end

---What the look-up's hash would be if it were made now. It never matches one that was unknown.
---@param lookup Lookup
---@return string?
function Resolver:hash_now(lookup)
  if not DIRECT[lookup.near] then return (hash_of(self:locate(lookup.name, lookup.near))) end
  if lookup.hash == hashes.UNKNOWN then return nil end
  if lookup.near == "variable" then return hashes.of_variable(lookup.name) end
  return (hashes.of(lookup.name))
end

---@param name string
---@return string
function Resolver:not_found(name)
  local places = {}
  for _, root in ipairs(self.roots) do
    places[#places + 1] = root.files and "the pack"
      or root.folder and ("'%s'"):format(root.folder)
      or nil
  end
  places[#places + 1] = "the bundled files"
  return ("cannot find '%s'; looked in %s"):format(name, table.concat(places, ", "))
end

---@param name string as `require` takes it: "a.b" is a/b.lua or a/b/init.lua
---@return Found?
---@return string? problem
function Resolver:find_module(name)
  local stem = name:find "/" and name or name:gsub("%.", "/")
  local found, problem = self:find(stem .. ".lua")
  if not found and not problem then
    found, problem = self:find(stem .. "/init.lua")
  end
  return found, not found and (problem or self:not_found(stem .. ".lua")) or nil
end

---Like `find`, but a missing file is an error.
---@param name string
---@return Found
function Resolver:need(name)
  local found, problem = self:find(name)
  return found or error(problem or self:not_found(name), 0)
end

---@param name string
---@return string bytes
function Resolver:read(name)
  return self:need(name).bytes
end

---Refuses, unless the script is trusted, a compiler option with which it could write a file.
---@param words string[]
---@return string[] words
function Resolver:check_options(words)
  if not self.trust then options.refuse_untrusted(words) end
  return words
end

---Device code, ready for a compiler.
---@param request SourceRequest
---@return Source
function Resolver:source(request)
  return sources.get(self, request)
end

---Reports what a compiler read for a source.
---@param source Source
---@param list CompilerReads
function Resolver:report_compile(source, list)
  sources.report_compile(self, source, list)
end

---Raises unless the script may run code on the host. A bundled recipe skips, so that it does not
---fail a batch of them for want of a flag.
---@param call string
---@param skip fun(reason: string)
function Resolver:need_trust(call, skip)
  if self.trust then return end
  local message = call .. " runs code on the host, which needs --trust"
  for _, root in ipairs(self.roots) do
    if root.role == "script" and root.prefix then skip(message) end
  end
  error(message, 0)
end

return resolver
