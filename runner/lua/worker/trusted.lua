-- The functions with which a trusted script reads files and loads modules by itself. Each reports
-- the file, so that --resume knows what a result depends on.
local check = require "worker.verify.check"

local trusted = {}

---@type table<table, fun(path: string)> by a script's environment
local reporters = setmetatable({}, { __mode = "k" })

---The running script's reporter, and the paths that it has been given. A file is reported once a
---case, so that hashing it does not add to the time of a `run` that opens it.
---@type fun(path: string)?, table<string, true>
local report, reported = nil, {}

---Files that the script tried and failed to open. It may be about to create them, so they
---are reported when it is done.
---@type table<string, true>
local missing = {}

---Lua loads a module once for the whole process, but every script that asks for it depends on it.
---@type table<string, string[]>
local paths_of_module = {}
---@type string[][] the lists of the modules that are being loaded
local loading = {}

---@param path any
local function note(path)
  if type(path) ~= "string" then return end
  for _, paths in ipairs(loading) do
    paths[#paths + 1] = path
  end
  if reported[path] or not report then return end
  reported[path] = true
  local is_machine_state = path:find "^/proc/" or path:find "^/sys/"
  if not is_machine_state then report(path) end
end

---Ends the reads of a case, a module or a top level.
function trusted.finish()
  for path in pairs(missing) do
    note(path)
    missing[path] = nil
  end
end

---Passes on what `pcall` gave. A wrapper's error then names the script's line, not the wrapper's.
function trusted.passed_on(ok, ...)
  if not ok then error((...), 0) end
  return ...
end

---@param fn function whose first argument may be a file to read
---@return function
local function noting(fn)
  return function(...)
    note((...))
    return trusted.passed_on(pcall(fn, ...))
  end
end

---Lua's own `require`, through package.path and package.cpath.
---@param name string
---@return any ...
function trusted.require(name)
  for _, path in ipairs(paths_of_module[name] or {}) do
    note(path)
  end
  if package.loaded[name] then return package.loaded[name] end
  local paths = {}
  table.insert(loading, paths)
  local results = table.pack(pcall(require, name))
  trusted.finish()
  table.remove(loading)
  if results[1] then paths_of_module[name] = paths end
  return trusted.passed_on(table.unpack(results, 1, results.n))
end

---@return table
local function make_io()
  local own = { lines = noting(io.lines), input = noting(io.input) }
  function own.open(...)
    local path, mode = ...
    local reads = mode == nil or type(mode) == "string" and mode:find "^r"
    local file, problem, code = trusted.passed_on(pcall(io.open, ...))
    if not file then
      if reads then missing[path] = true end
      return nil, problem, code
    end
    if reads then note(path) end
    return file
  end
  for name, value in pairs(io) do
    own[name] = own[name] or value
  end
  return own
end

---@param env table what a chunk that is loaded sees, unless it is given another
---@return table<string, any>
local function readers(env)
  local function load_file(path, mode, scope)
    note(path)
    return loadfile(path, mode or "bt", scope or env)
  end
  local function do_file(path)
    local chunk, problem = load_file(path)
    if not chunk then error(problem, 0) end
    return chunk()
  end
  return { io = make_io(), loadfile = load_file, dofile = do_file }
end

---The globals of a module from package.path: the process's own, but for the ways to read a file.
---@return table
local function module_environment()
  local env = { require = trusted.require }
  for name, value in pairs(readers(env)) do
    env[name] = value
  end
  return setmetatable(env, { __index = _G, __newindex = _G })
end

---Lua's searchers of package.path and package.cpath come last. The runner's modules never reach
---them.
local function watch_searchers()
  local searchers, env = package.searchers, module_environment()
  for i = #searchers - 2, #searchers do
    local search = searchers[i]
    searchers[i] = function(name)
      local loader, path = search(name)
      if type(loader) ~= "function" then return loader end
      note(path)
      if debug.getinfo(loader, "S").what == "C" then
        check.allow_native_code()
      else
        debug.setupvalue(loader, 1, env)
      end
      return loader, path
    end
  end
  local load_library = noting(package.loadlib)
  rawset(package, "loadlib", function(...)
    check.allow_native_code()
    return load_library(...)
  end)
end

local is_watching = false

---@param env table a script's, to which the functions are added
---@param on_read fun(path: string)
function trusted.install(env, on_read)
  if not is_watching then watch_searchers() end
  is_watching = true
  reporters[env] = on_read
  for name, value in pairs(readers(env)) do
    env[name] = value
  end
end

---Attributes later reads to this script, and forgets which files have been reported.
---@param env table
function trusted.enter(env)
  report = reporters[env]
  reported = {}
end

return trusted
