-- Which files a compiler may read for a script without --trust. A compiler quotes what it reads in
-- its messages, and those go into results, which get shared. So if it read any other file, its
-- output and messages are discarded. The list of files comes from the compiler, since a macro can
-- name a file too.
local files = require "gpubench.files"
local options = require "bindings.sources.options"
local paths = require "bindings.sources.paths"
local plain = require "bindings.sources.plain"

local confinement = {}

local CODE = options.set_of "h hh hpp hxx h++ cuh inl inc ipp tcc tpp txx def cu c cc cpp cxx"

---Enough for a licence and a long comment before a header's first directive.
local HEAD_BYTES = 64 << 10

local FIRST_DIRECTIVES = {
  "^#%s*ifn?def%s+[%w_]+%s*\n",
  "^#%s*if%s+!?%s*defined[%s(]",
  "^#%s*pragma%s+%a",
  "^#%s*include%s*[\"<]",
}

local OUTSIDE = "%s includes %s, which is outside the script's folders and is no header in a "
  .. "folder of `include`; add its folder to `include` if it is a header, or give --trust"
local UNLISTED = "NVRTC does not list the files that it reads, so the headers of %s need --trust"

---@param text string
---@return string rest from the first thing that is no comment
local function after_comments(text)
  local at = 1
  while true do
    local next_at = text:match("^%s+()", at)
      or text:match("^//[^\n]*()", at)
      or text:match("^/%*.-%*/()", at)
    if not next_at then return text:sub(at) end
    at = next_at
  end
end

---By its extension or, as Eigen/Core has none, by the directive that it begins with.
---@param real string
---@return boolean
local function is_header(real)
  if CODE[real:lower():match "%.([%w+]+)$"] then return true end
  local file <close> = files.kind(real) == "file" and io.open(real, "rb") or nil
  local is_text, head = pcall(plain.text, file and file:read(HEAD_BYTES) or "", real)
  local start = is_text and after_comments(head) or ""
  for _, pattern in ipairs(FIRST_DIRECTIVES) do
    if start:find(pattern) then return true end
  end
  return false
end

---The header itself may be a link to elsewhere, as in the folders that Nix and Spack put together.
---@param source Source
---@param path string
---@return boolean
local function is_in_include_folder(source, path)
  local folder = files.real_path(paths.folder_of(path))
  for _, place in ipairs(source.places) do
    for _, given in ipairs(place.is_own and {} or place.paths) do
      local real, rest = files.real_path(given), paths.after(path, given)
      if rest and not ("/" .. rest):find("/../", 1, true) then return true end
      if real and folder and paths.after(folder .. "/", real) then return true end
    end
  end
  return false
end

---@param finder Resolver
---@param source Source
---@param file FileRead
---@return boolean
local function may_include(finder, source, file)
  local real = files.real_path(file.path)
  if not real then return false end
  if finder:may_read(real) then return true end
  return (file.is_system or is_in_include_folder(source, file.path)) and is_header(real)
end

---@param finder Resolver
---@param source Source
---@param list CompilerReads
---@param compiler "nvcc"? nvcc gives no list only if it did not run, and then it quoted nothing
---@return string? refusal to show in place of all that the compiler said
function confinement.refusal(finder, source, list, compiler)
  if finder.trust then return nil end
  if list.unknown and source.open_ended and not compiler then
    return UNLISTED:format(source.name)
  end
  for _, file in ipairs(list) do
    if not may_include(finder, source, file) then
      return OUTSIDE:format(source.name, paths.normalise(file.path))
    end
  end
end

return confinement
