-- The limits that Linux's control groups put on this process. A container, a Slurm job or a systemd
-- unit may see all of the machine's cores and memory, and be allowed few. Any group from the
-- process's own up to the top may set a limit, under cgroup v1 or v2.
local paths = require "bindings.sources.paths"

local cgroups = {}

---Gives a file's text, or "" where there is none.
---@alias ReadText fun(path: string): string

---@param list string with commas
---@param word string
---@return boolean
local function has(list, word)
  return ("," .. list .. ","):find("," .. word .. ",", 1, true) ~= nil
end

---mountinfo writes a space as \040.
---@param field string
---@return string
local function unescape(field)
  return (field:gsub("\\(%d%d%d)", function(octal) return string.char(tonumber(octal, 8)) end))
end

---@param read ReadText
---@param controller string
---@return { cgroup: string?, cgroup2: string? } groups this process's, by the type of file system
local function own_groups(read, controller)
  local groups = {}
  for controllers, group in read("/proc/self/cgroup"):gmatch "%d+:([^:\n]*):([^\n]*)" do
    if controllers == "" then groups.cgroup2 = group end
    if has(controllers, controller) then groups.cgroup = group end
  end
  return groups
end

---A container's mount shows only its own part of the tree, which begins at the mount's root.
---@param read ReadText
---@param controller string
---@return string[] folders of the process's group, and of each one above it that can be seen
local function folders_of(read, controller)
  local groups, folders = own_groups(read, controller), {}
  for line in read("/proc/self/mountinfo"):gmatch "[^\n]+" do
    local root, folder, kind, options = line:match "^%S+ %S+ %S+ (%S+) (%S+) .- %- (%S+) %S+ (%S+)"
    local group = (kind == "cgroup2" or has(options or "", controller)) and groups[kind]
    local below = group and paths.after(group .. "/", unescape(root))
    if below then
      table.insert(folders, unescape(folder))
      for name in below:gmatch "[^/]+" do
        table.insert(folders, folders[#folders] .. "/" .. name)
      end
    end
  end
  return folders
end

---@param read ReadText
---@return number cores of CPU time that may be used; math.huge without a limit
function cgroups.cores(read)
  local least = math.huge
  for _, folder in ipairs(folders_of(read, "cpu")) do
    local v1 = read(folder .. "/cpu.cfs_quota_us") .. read(folder .. "/cpu.cfs_period_us")
    local quota, period = (read(folder .. "/cpu.max") .. v1):match "^(%d+)%s+(%d+)"
    if quota then least = math.min(least, quota / period) end
  end
  return least
end

---@param read ReadText
---@return number bytes of memory that may be used; math.huge without a limit
function cgroups.bytes(read)
  local least = math.huge
  for _, folder in ipairs(folders_of(read, "memory")) do
    for _, name in ipairs { "memory.max", "memory.high", "memory.limit_in_bytes" } do
      least = math.min(least, tonumber(read(folder .. "/" .. name)) or least)
    end
  end
  return least
end

return cgroups
