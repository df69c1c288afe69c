-- How many compilers this machine can run at once.
local process = require "gpubench.process"

local MOST = 32

---What nvcc may take for a file with CUTLASS or Thrust in it.
local BYTES_EACH = 2 << 30

---@param path string
---@return string
local function read(path)
  local file <close> = io.open(path)
  return file and file:read "a" or ""
end

---A container may see all of its host's cores and memory, and be allowed few.
---@return integer
return function()
  local quota, period = read("/sys/fs/cgroup/cpu.max"):match "^(%d+) (%d+)"
  local allowed_bytes = read("/sys/fs/cgroup/memory.max"):match "^%d+"
  local free_kib = read("/proc/meminfo"):match "MemAvailable:%s*(%d+)"
  local most = math.min(
    MOST,
    process.cores(),
    quota and quota / period or MOST,
    allowed_bytes and allowed_bytes / BYTES_EACH or MOST,
    free_kib and free_kib * 1024 / BYTES_EACH or MOST
  )
  return math.max(math.floor(most), 1)
end
