-- What nvcc is told, to make a shared library and link it with those of `link`.
local built = require "bindings.cuda.library.built"
local files = require "gpubench.files"
local loader = require "bindings.cuda.library.loader"
local paths = require "bindings.sources.paths"

local linking = {}

---@class Linking
---@field options string[]
---@field hashes string[] of the user's own files that go in
---@field needs table<string|integer, LibraryFile> as loader.load takes them
---@field by_name string[] those that the linker is left to find

---Each library keeps its own symbols, and one that it lacks is found now and not in a call.
local SHARED = {
  "-shared",
  "-Xcompiler=-fPIC",
  "-Xlinker=-Bsymbolic,--no-undefined,--wrap=__cudaPushCallConfiguration",
}

---A toolkit may be installed without these, which is then a reason to skip.
local OPTIONAL = { "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "npp" }
local ALWAYS_THERE = { cuda = true, dl = true, m = true, nvrtc = true, pthread = true }

---@param nvcc string
---@return string[]
local function toolkit_folders(nvcc)
  local root = paths.folder_of(paths.folder_of(nvcc))
  return { root .. "/lib64", root .. "/lib" }
end

---@param options string[]
---@return string[] folders of -L
local function library_folders(options)
  local folders = {}
  for i, word in ipairs(options) do
    local given = word:match "^%-L=?(.*)" or word:match "^%-%-library%-path=?(.*)"
    for folder in (given == "" and options[i + 1] or given or ""):gmatch "[^,]+" do
      table.insert(folders, files.real_path(folder) or folder)
    end
  end
  return folders
end

---@param resolver Resolver
---@param name string a file's, or what follows -l
---@param folders string[]
---@return LibraryFile?
local function find_own(resolver, name, folders)
  if built.is_named_so(name) or name:find "%.[ao]$" then
    return loader.find(resolver, name) or error(resolver:not_found(name), 0)
  end
  for _, folder in ipairs { ".", table.unpack(folders) } do
    for _, ending in ipairs { ".so", ".a" } do
      local file = loader.find(resolver, paths.join(folder, "lib" .. name .. ending))
      if file then return file end
    end
  end
end

---nvcc passes its arguments through a shell, so a file goes in under a plain name. A shared one is
---asked for by its own name if it has one, and is loaded first.
---@param plan Linking
---@param resolver Resolver
---@param file LibraryFile
local function add_file(plan, resolver, file)
  table.insert(plan.hashes, file.hash)
  table.insert(plan.options, "-Xlinker=" .. loader.plain_path(file))
  if not built.is_named_so(file.name) then return end
  loader.neighbours(resolver, file, plan.needs)
  plan.needs[loader.describe(file).soname or file.hash] = file
  table.insert(plan.needs, file)
end

---@param resolver Resolver
---@param link string[]
---@param options string[] the script's
---@param nvcc string
---@return Linking
function linking.plan(resolver, link, options, nvcc)
  local plan = { options = { table.unpack(SHARED) }, hashes = {}, needs = {}, by_name = {} }
  local folders = library_folders(options)
  for _, name in ipairs(link) do
    if name:find "^%-" then
      error(("link takes names such as \"cufft\", not '%s'"):format(name), 0)
    end
    local file = find_own(resolver, name, folders)
    if file then
      add_file(plan, resolver, file)
    else
      table.insert(plan.by_name, name)
      table.insert(plan.options, "-l" .. name)
    end
  end
  for _, list in ipairs { folders, toolkit_folders(nvcc) } do
    for _, folder in ipairs(list) do
      table.insert(plan.options, ('-Xlinker=-rpath,"%s"'):format(folder))
    end
  end
  return plan
end

---Whether only libraries of the toolkit and the system go in. Any other may be a static one that
---the linker finds by itself, and whose changes the cache would miss.
---@param plan Linking
---@return boolean
function linking.is_transparent(plan)
  for _, name in ipairs(plan.by_name) do
    local is_known = ALWAYS_THERE[name]
    for _, stem in ipairs(OPTIONAL) do
      is_known = is_known or name:find("^" .. stem) and not name:find "_static"
    end
    if not is_known then return false end
  end
  return not plan.hashes[1]
end

---@param name string
---@param nvcc string
---@return boolean
local function is_installed(name, nvcc)
  local folders = { "/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu" }
  for _, folder in ipairs(table.move(toolkit_folders(nvcc), 1, 2, #folders + 1, folders)) do
    if files.kind(("%s/lib%s.so"):format(folder, name)) then return true end
  end
  return false
end

---@param plan Linking of a build that failed
---@param nvcc string
---@return string? name of a library of NVIDIA's that this machine lacks
function linking.lacking(plan, nvcc)
  for _, name in ipairs(plan.by_name) do
    for _, stem in ipairs(OPTIONAL) do
      if name:find("^" .. stem) and not is_installed(name, nvcc) then return name end
    end
  end
end

return linking
