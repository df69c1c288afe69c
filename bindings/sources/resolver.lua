-- Finds a script's kernels, headers, data and modules: in its pack, then under --kernels, beside
-- the script, in ../kernels from it, and last among the bundled files. Without --trust nothing
-- outside those folders can be read. Every look-up is reported, for --resume and `pack`.
local embedded = require "gpubench.embedded"
local files = require "gpubench.files"

---A place where names are looked up: one of `files`, `folder` and `prefix`.
---@class Root
---@field role "pack"|"option"|"script"|"kernels"|"bundled scripts"|"bundled kernels"
---@field files? table<string, string>
---@field folder? string
---@field real? string
---@field prefix? string

---What a look-up gave. Repeating it tells whether anything has changed since.
---@class Lookup
---@field name string
---@field near? string the role of the root that was preferred
---@field hash? string nil when there was no such file
---@field role? string of the root that had it
---@field path? string where it was found, for messages

---@class Found
---@field name string
---@field path string for messages
---@field bytes string
---@field root Root

---@class ResolverOptions
---@field path string the script's
---@field bundled? boolean
---@field kernels? string
---@field trust? boolean
---@field on_lookup? fun(lookup: Lookup, found: Found?)

---@class Resolver
---@field roots Root[]
---@field trust? boolean
---@field on_lookup fun(lookup: Lookup, found: Found?)
---@field sources table<string, { source: Source, lookups: Lookup[] }>
---@field remembered integer how many `sources` there are
local Resolver = {}
Resolver.__index = Resolver

local resolver = {}

local OUTSIDE = " is outside the script's folders; --trust allows reading it"

---Takes out "." and what ".." undoes.
---@param path string
---@return string
function resolver.normalise(path)
  local parts = {}
  for part in path:gmatch "[^/]+" do
    if part == ".." and #parts > 0 and parts[#parts] ~= ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  local joined = (path:sub(1, 1) == "/" and "/" or "") .. table.concat(parts, "/")
  return joined == "" and "." or joined
end

---@param path string
---@return string
function resolver.folder_of(path)
  return path:match "^(.+)/" or path:match "^/" or "."
end

---@param folder string
---@param name string
---@return string
function resolver.join(folder, name)
  return (name:sub(1, 1) == "/" or folder == ".") and name or folder:gsub("/*$", "/", 1) .. name
end

---Text with plain line ends, and without its byte-order mark.
---@param bytes string
---@param name string for the message
---@return string
function resolver.text(bytes, name)
  local start = bytes:sub(1, 4)
  if
    start:find "^\xff\xfe"
    or start:find "^\xfe\xff"
    or start:find "^.\0.\0"
    or start:find "^\0.\0"
  then
    error(name .. " is saved as UTF-16 or UTF-32; save it as UTF-8", 0)
  end
  return (bytes:sub(start:find "^\xef\xbb\xbf" and 4 or 1):gsub("\r\n?", "\n"))
end

---The same for look-ups that mean the same.
---@param lookup Lookup
---@return string
function resolver.key(lookup)
  return (lookup.near or "") .. ":" .. lookup.name
end

---Whether a case's message is one of this module's about a file that could not be had.
---@param message string
---@return boolean
function resolver.is_missing_file(message)
  return (message:find "cannot find '.*'; looked in" or message:find(OUTSIDE, 1, true)) ~= nil
end

---@param options ResolverOptions
---@return Resolver
function resolver.new(options)
  local roots = {}
  local function add_folder(role, folder)
    local real = folder and files.real_path(folder)
    if real then roots[#roots + 1] = { role = role, folder = folder, real = real } end
  end
  local beside = resolver.folder_of(options.path)
  add_folder("option", options.kernels)
  if options.bundled then
    roots[#roots + 1] = { role = "script", prefix = beside }
  else
    add_folder("script", beside)
    add_folder("kernels", resolver.join(beside, "../kernels"))
  end
  roots[#roots + 1] = { role = "bundled kernels", prefix = "kernels" }
  roots[#roots + 1] = { role = "bundled scripts", prefix = "scripts" }
  local on_lookup = options.on_lookup or function() end
  return setmetatable(
    { roots = roots, trust = options.trust, on_lookup = on_lookup, sources = {}, remembered = 0 },
    Resolver
  )
end

---@param packed table<string, string>
function Resolver:add_pack(packed)
  table.insert(self.roots, 1, { role = "pack", files = packed })
end

---@param real string a path without links
---@return boolean
function Resolver:may_read(real)
  for _, root in ipairs(self.roots) do
    local inside = root.real and resolver.join(root.real, "")
    if inside and real:sub(1, #inside) == inside then return true end
  end
  return self.trust or false
end

---@param root Root
---@param name string
---@return string? bytes
---@return string? path or, without bytes, why a file that is there cannot be had
function Resolver:read_in(root, name)
  if root.files then return root.files[name], root.files[name] and name end
  if root.prefix then
    local path = resolver.normalise(resolver.join(root.prefix, name))
    local bytes = (path:find "^scripts/" or path:find "^kernels/") and embedded.read(path) or nil
    return bytes, bytes and path
  end
  local path = resolver.join(root.folder, name)
  local real = files.real_path(path)
  if not real or files.kind(real) ~= "file" then return nil end
  if not self:may_read(real) then return nil, path .. OUTSIDE end
  local file <close>, problem = io.open(real, "rb")
  if not file then return nil, problem end
  local bytes, read_problem = file:read "a"
  return bytes, bytes and resolver.normalise(path) or path .. ": " .. read_problem
end

---@param name string
---@param near? string the role of a root to try early; a pack and --kernels still come first
---@return Found?
---@return string? problem about a file that is there, but cannot be had
function Resolver:find(name, near)
  if name:find("\0", 1, true) then error("a file's name cannot hold a zero byte", 0) end
  name = resolver.normalise(name)
  local early, late = {}, {}
  for _, root in ipairs(self.roots) do
    local first = root.role == "pack" or root.role == "option" or root.role == near
    table.insert(first and early or late, root)
  end
  local found, problem
  for _, root in ipairs(table.move(late, 1, #late, #early + 1, early)) do
    local bytes, detail = self:read_in(root, name)
    if bytes then found = { name = name, path = detail, bytes = bytes, root = root } end
    -- Going on to a later folder would quietly measure another file of that name.
    problem = not bytes and detail or nil
    if detail then break end
  end
  local hash, role = found and files.hash(found.bytes), found and found.root.role
  local path = found and found.path
  self.on_lookup({ name = name, near = near, hash = hash, role = role, path = path }, found)
  return found, problem
end

---Reports a file that a trusted script reads by its own path, past the resolver's folders.
---@param path string as the system would take it, from the working folder
function Resolver:note(path)
  self:find(files.real_path(path) or path)
end

---What the look-up's hash would be if it were made now.
---@param lookup Lookup
---@return string?
function Resolver:hash_now(lookup)
  local found = self:find(lookup.name, lookup.near)
  return found and files.hash(found.bytes)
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

---NVRTC's options that write a file: timings, traces and precompiled headers.
local WRITES_FILES = { "^%-%-?time%f[%A]", "^%-%-?fdevice%-time%-trace", "^%-%-?[%l-]*%f[%l]pch" }

---Refuses, unless the script is trusted, a compiler option with which it could write a file.
---@param options string[]
---@return string[] options
function Resolver:check_options(options)
  for _, option in ipairs(self.trust and {} or options) do
    for _, pattern in ipairs(WRITES_FILES) do
      if option:match("^%s*(.*)"):find(pattern) then
        error(("the option %s writes files, which needs --trust"):format(option), 0)
      end
    end
  end
  return options
end

---Device code, ready for a compiler.
---@param request SourceRequest
---@return Source
function Resolver:source(request)
  return require("bindings.sources.text").get(self, request)
end

return resolver
