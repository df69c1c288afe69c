-- Where a run's workers keep what they compile.
local cache = require "gpubench.cache"
local console = require "common.console"
local files = require "gpubench.files"

local DEFAULT_MIB = 1024

---@return string?
local function usual_folder()
  local base, home = os.getenv "XDG_CACHE_HOME" or "", os.getenv "HOME" or ""
  -- The XDG specification says to ignore a relative path.
  if base:find "^/" then return base .. "/gpubench" end
  return home ~= "" and home .. "/.cache/gpubench" or nil
end

---Under --no-cache, compilers that work ahead hand over through a folder that ends with the run.
---@param options Options
---@return { folder: string, bytes: integer, run: string }?
return function(options)
  local given = os.getenv "GPUBENCH_CACHE_MIB" or ""
  local mib = given == "" and DEFAULT_MIB
    or given:find "^[1-9]%d*$" and #given < 10 and tonumber(given)
  if not mib then
    console.refuse("GPUBENCH_CACHE_MIB must be a whole number from 1, not '%s'", given)
  end
  local folder = not options.no_cache and usual_folder()
    or (options.jobs or 1) > 1 and cache.temporary_folder()
  return folder and { folder = folder, bytes = mib << 20, run = files.random_name() } or nil
end
