-- The hash of whatever a path names, for telling later whether it has changed.
local digest = require "gpubench.digest"
local files = require "gpubench.files"

local hashes = {}

---Stands for contents that cannot be read a second time. No file ever has this hash.
hashes.UNKNOWN = "unknown"

---A smaller file is hashed each time. That is cheap, and those in /proc change with no new mtime.
local WORTH_REMEMBERING = 64 << 10

---@type table<string, { stamp: string, hash: string }>
local remembered = {}

---A pipe or a device is not opened, as that would take its data from whoever is about to read it.
---@param path string
---@return string? hash nil where there is no file, or it cannot be read
---@return string? problem why it cannot
function hashes.of(path)
  local kind, size = files.kind(path)
  if kind == "other" then
    return files.real_path(path) == "/dev/null" and files.hash "" or hashes.UNKNOWN
  end
  if kind ~= "file" then return nil end
  local stamp = size > WORTH_REMEMBERING and digest.stamp(path)
  local known = remembered[path]
  if known and known.stamp == stamp then return known.hash end
  local hash, problem = digest.file(path)
  remembered[path] = stamp and hash and { stamp = stamp, hash = hash } or nil
  return hash, problem
end

---@param name string of a variable of the environment
---@return string? hash nil where it is not set
function hashes.of_variable(name)
  local value = os.getenv(name)
  return value and files.hash(value)
end

return hashes
