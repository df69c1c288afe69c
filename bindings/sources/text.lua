-- Turns a script's `source =` or `file =` into what a compiler takes. The #include lines are
-- followed here, through the resolver, so that headers come from packs and bundled files too, and
-- so that the runner knows which ones a case depends on.
local files = require "gpubench.files"
local resolver = require "bindings.sources.resolver"

local sources = {}

---@class SourceRequest
---@field source? string
---@field file? string
---@field language? string
---@field include? string[]
---@field origin? string "script.lua:12"

---@class Source
---@field name string for messages
---@field language? "cuda"|"ptx"|"cubin"|"glsl"|"wgsl"|"spirv"
---@field text string
---@field headers { name: string, text: string }[]
---@field include string[] real folders, for whatever the compiler must find by itself

local LANGUAGES = {
  cu = "cuda",
  cuh = "cuda",
  h = "cuda",
  hpp = "cuda",
  cpp = "cuda",
  ptx = "ptx",
  cubin = "cubin",
  comp = "glsl",
  glsl = "glsl",
  wgsl = "wgsl",
  spv = "spirv",
}
local BINARY = { cubin = true, spirv = true }

---A sweep that generates its source would otherwise keep every version of it.
local MOST_REMEMBERED = 256

---@param name string
---@return string?
function sources.language_of(name)
  return LANGUAGES[name:lower():match "%.(%w+)$"]
end

---@param name string
---@return boolean text it is named as device code that people write
function sources.is_text(name)
  local language = sources.language_of(name)
  return language ~= nil and not BINARY[language]
end

---A compiler would take a zero byte for the end, and say nothing.
---@param bytes string
---@param name string
---@return string
local function code_text(bytes, name)
  local text = resolver.text(bytes, name)
  if text:find("\0", 1, true) then error(name .. " is not text: it has a zero byte", 0) end
  return text
end

---@param finder Resolver
---@param including Found? nil for source that stands in the script
---@param name string
---@param quoted boolean
---@param folders string[]
---@return Found?
local function find_header(finder, including, name, quoted, folders)
  local found
  if quoted and including then
    found =
      finder:find(resolver.join(resolver.folder_of(including.name), name), including.root.role)
  end
  for _, folder in ipairs(folders) do
    found = found or finder:find(resolver.join(folder, name))
  end
  return found or quoted and finder:find(name) or nil
end

---One name for a file, however it was reached, that can stand between an #include's quotes.
---@param found Found
---@return string
local function header_name(found)
  return (found.path:gsub('[%c"\\]', "_"))
end

---Rewrites each #include that the resolver can satisfy, on its own line, and collects the headers.
---@param finder Resolver
---@param text string
---@param main Found?
---@param folders string[]
---@return string text
---@return { name: string, text: string }[] headers
local function follow_includes(finder, text, main, folders)
  local headers, seen = {}, {}
  local function rewrite(code, including)
    local directive = '(\n[ \t]*#[ \t]*include[ \t]*)(["<])([^">\n]+)[">]'
    return ("\n" .. code)
      :gsub(directive, function(start, opening, name)
        local found = find_header(finder, including, name:gsub("\\", "/"), opening == '"', folders)
        if not found then return nil end
        local canonical = header_name(found)
        if not seen[canonical] then
          seen[canonical] = true
          local header = { name = canonical }
          headers[#headers + 1] = header
          header.text = rewrite(code_text(found.bytes, found.path), found)
        end
        return ('%s"%s"'):format(start, canonical)
      end)
      :sub(2)
  end
  return rewrite(text, main), headers
end

---@param finder Resolver
---@param main Found?
---@param folders string[]
---@return string[]
local function real_folders(finder, main, folders)
  local list, seen = {}, {}
  local function add(path)
    local real = files.real_path(path)
    if real and not seen[real] and files.kind(real) == "folder" then
      list[#list + 1], seen[real] = real, true
    end
  end
  if main and main.root.folder then
    add(resolver.join(main.root.folder, resolver.folder_of(main.name)))
  end
  for _, folder in ipairs(folders) do
    for _, root in ipairs(finder.roots) do
      add(root.folder and resolver.join(root.folder, folder) or folder:match "^/.*" or "")
    end
  end
  return list
end

---@param finder Resolver
---@param request SourceRequest
---@return Source
local function build(finder, request)
  local main = request.file and finder:need(request.file) or nil
  local source = {
    name = main and main.path or request.origin or "source",
    language = request.language or main and sources.language_of(main.name) or nil,
    text = main and main.bytes or request.source,
    headers = {},
    include = {},
  }
  if not BINARY[source.language] then source.text = code_text(source.text, source.name) end
  if (source.language or "cuda") == "cuda" or source.language == "glsl" then
    source.text, source.headers = follow_includes(finder, source.text, main, request.include or {})
    source.include = real_folders(finder, main, request.include or {})
  end
  return source
end

---@param request SourceRequest
---@return string key the same for requests that mean the same
local function check(request)
  if (request.source == nil) == (request.file == nil) then
    error("give either 'source' or 'file'", 0)
  end
  for _, key in ipairs { "source", "file", "language" } do
    if request[key] ~= nil and type(request[key]) ~= "string" then
      error(("'%s' must be a string, not a %s"):format(key, type(request[key])), 0)
    end
  end
  local listed, folders = pcall(table.concat, request.include or {}, "\n")
  if not listed then error("'include' must be a list of folders", 0) end
  local what = request.file or (request.origin or "") .. "\0" .. request.source
  return table.concat({ request.language or "", folders, what }, "\0")
end

---@param finder Resolver
---@param request SourceRequest
---@return Source
function sources.get(finder, request)
  local key = check(request)
  local known = finder.sources[key]
  if known then
    for _, lookup in ipairs(known.lookups) do
      finder.on_lookup(lookup)
    end
    return known.source
  end
  local lookups = {}
  local recording = setmetatable({
    on_lookup = function(lookup, found)
      lookups[#lookups + 1] = lookup
      finder.on_lookup(lookup, found)
    end,
  }, { __index = finder })
  local source = build(recording, request)
  if finder.remembered == MOST_REMEMBERED then
    finder.sources, finder.remembered = {}, 0
  end
  finder.sources[key], finder.remembered =
    { source = source, lookups = lookups }, finder.remembered + 1
  return source
end

return sources
