-- The limits of control groups, on the files that Linux shows in containers and jobs.
local cgroups = require "supervisor.compiling.cgroups"
local t = require "testing"

local GIB = 1 << 30
local V2 = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n"
local V1 = [[
36 27 0:32 / /sys/fs/cgroup rw,relatime - tmpfs tmpfs rw,mode=755
37 36 0:33 ROOT /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
38 36 0:34 ROOT /sys/fs/cgroup/cpu,cpuacct rw master:3 - cgroup cgroup rw,cpu,cpuacct
39 36 0:35 ROOT /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory
40 36 0:36 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
]]

-- `limits` has each file by its path below /sys/fs/cgroup.
local function allowed(groups, mounts, limits)
  local function read(path)
    local own = { ["/proc/self/cgroup"] = groups, ["/proc/self/mountinfo"] = mounts }
    local limit = limits[path:match "^/sys/fs/cgroup/(.*)"]
    return own[path] or limit and limit .. "\n" or ""
  end
  return { cgroups.cores(read), cgroups.bytes(read) }
end

t.test("under v2 the least limit of all the groups above the process counts", function()
  local container = { ["cpu.max"] = "250000 100000", ["memory.max"] = GIB }
  t.equal(allowed("0::/\n", V2, container), { 2.5, GIB })
  local job = "system.slice/slurmstepd.scope/job_7"
  local limits = {
    ["system.slice/cpu.max"] = "800000 100000",
    [job .. "/cpu.max"] = "400000 100000",
    [job .. "/memory.max"] = 8 * GIB,
    [job .. "/step_0/memory.high"] = 6 * GIB,
    [job .. "/step_0/task_0/cpu.max"] = "max 100000",
    [job .. "/step_0/task_0/memory.max"] = "max",
    ["system.slice/other/cpu.max"] = "100000 100000",
  }
  t.equal(allowed("0::/" .. job .. "/step_0/task_0\n", V2, limits), { 4, 6 * GIB })
end)

t.test("under v1 each controller has its own group", function()
  local groups = "5:memory:/slurm/job_7/step_0\n4:cpuset:/small\n3:cpu,cpuacct:/slurm\n0::/\n"
  local limits = {
    ["cpu,cpuacct/cpu.cfs_quota_us"] = -1,
    ["cpu,cpuacct/cpu.cfs_period_us"] = 100000,
    ["cpu,cpuacct/slurm/cpu.cfs_quota_us"] = 150000,
    ["cpu,cpuacct/slurm/cpu.cfs_period_us"] = 50000,
    ["memory/slurm/job_7/memory.limit_in_bytes"] = 4 * GIB,
    ["memory/slurm/job_7/step_0/memory.limit_in_bytes"] = "9223372036854771712",
  }
  t.equal(allowed(groups, V1:gsub("ROOT", "/"), limits), { 3, 4 * GIB })
end)

t.test("a container's mount begins at its own group", function()
  local groups = "5:memory:/docker/a b/inner\n3:cpu,cpuacct:/docker/a b\n"
  local limits = {
    ["cpu,cpuacct/cpu.cfs_quota_us"] = 200000,
    ["cpu,cpuacct/cpu.cfs_period_us"] = 100000,
    ["memory/inner/memory.limit_in_bytes"] = GIB,
  }
  t.equal(allowed(groups, V1:gsub("ROOT", "/docker/a\\040b"), limits), { 2, GIB })
end)

t.test("without control groups there is no limit", function()
  t.equal(allowed("", "", {}), { math.huge, math.huge })
  t.equal(allowed("0::/user.slice\n", V2, {}), { math.huge, math.huge })
end)
