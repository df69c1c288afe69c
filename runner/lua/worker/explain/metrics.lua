-- The metrics that --explain reads, and the figures that follow from them.
local metrics = {}

---Shares are from 0 to 1. A figure is nil if its counters were not read.
---@class Figures
---@field kernel KernelRecord
---@field seconds number of one launch
---@field gap_s number how long the device idles between operations, on average
---@field busy? Busy
---@field l2 number how busy L2 is with requests
---@field atomics number how busy atomics keep the slice of L2 that has the most of them
---@field issue number the share of cycles in which a scheduler issues an instruction
---@field dram_bytes number
---@field loads Accesses
---@field stores Accesses
---@field local_sectors number
---@field conflicts number the share of shared-memory wavefronts that bank conflicts add
---@field atomic_conflicts number the share of those conflicts that are between atomics
---@field shared number the share of L1's wavefronts that are for shared memory
---@field threads number how many of a warp's 32 threads are active, on average
---@field resident number the achieved occupancy
---@field sm_count integer
---@field stall? { reason: string, share: number } on which warps spend the most time

---@class Accesses of global memory
---@field sectors number how many 32-byte sectors were touched
---@field used number how many bytes of a sector were used, on average
---@field excess number the share of sectors that a better pattern would not touch

local OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"

local UNITS = {
  sm = "sm__throughput" .. OF_PEAK,
  dram = "gpu__dram_throughput" .. OF_PEAK,
  l2 = "lts__throughput" .. OF_PEAK,
  l1 = "l1tex__throughput" .. OF_PEAK,
  tensor = "sm__pipe_tensor_cycles_active" .. OF_PEAK,
}

---The parts of L2 that Nsight Compute's "Memory Throughput" looks at. L2's own figure also has the
---link between its halves, which is busy whenever DRAM is.
local PARTS_OF_L2 = {
  "lts__t_sectors" .. OF_PEAK,
  "lts__t_tag_requests" .. OF_PEAK,
  "lts__d_sectors" .. OF_PEAK,
  "lts__d_atomic_input_cycles_active" .. OF_PEAK,
  "lts__xbar2lts_cycles_active" .. OF_PEAK,
  "lts__lts2xbar_cycles_active" .. OF_PEAK,
}

---Atomics on a few words all go to one slice, which the mean over some 90 slices hides.
local ATOMICS = "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed"
local ATOMIC_CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_atom.sum"

local DURATION = "gpu__time_duration.sum"
local ISSUE, ACTIVE = "sm__issue_active" .. OF_PEAK, "sm__cycles_active" .. OF_PEAK
local WARPS = "sm__warps_active.avg.pct_of_peak_sustained_active"
local THREADS = "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"
local CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"
local SHARED_WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
local WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts.sum"
local WARP_CYCLES = "smsp__average_warp_latency_per_inst_issued.ratio"
local SECTORS = "l1tex__t_sectors_pipe_lsu_mem_%s_op_%s.sum"
local REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_%s.sum"
local USED = "smsp__sass_average_data_bytes_per_sector_mem_global_op_%s.ratio"
local STALLED = "smsp__average_warps_issue_stalled_%s_per_issue_active.ratio"
local EXECUTED = "smsp__sass_thread_inst_executed_op_%s_pred_on.sum"

---Chips name these metrics in different ways: each has one of the pairs.
local DRAM_BYTES = {
  "dram__bytes_read.sum",
  "dram__bytes_write.sum",
  "dram__bytes_op_read.sum",
  "dram__bytes_op_write.sum",
}

local STALLS = {
  "long_scoreboard",
  "short_scoreboard",
  "barrier",
  "membar",
  "wait",
  "mio_throttle",
  "lg_throttle",
  "math_pipe_throttle",
}

---Operations for each instruction. One of half precision works on two values.
local FLOPS = { ffma = 2, fadd = 1, fmul = 1, dfma = 2, dadd = 1, dmul = 1 }
local HALF_FLOPS = { hfma = 4, hadd = 2, hmul = 2 }
---Compilers load a few constants in each thread with an instruction of half precision.
local HALF_FLOPS_FOR_CONSTANTS = 16

---Each chip has its own set, by the type of the operands.
---@param name string
---@return boolean
local function counts_tensor_flops(name)
  return name:find "^sm__ops_path_tensor_src_[bft]" ~= nil
    and not name:find "sparsity"
    and not name:find "realtime"
end

---The metrics to read: those of the lists above that the chip has.
---@param known Metrics
---@return string[]
function metrics.wanted(known)
  local names = {}
  local function add(...)
    for _, name in ipairs { ... } do
      names[#names + 1] = known[name:match "^[^.]*"] and name or nil
    end
  end
  add(
    DURATION,
    ISSUE,
    ACTIVE,
    WARPS,
    THREADS,
    CONFLICTS,
    SHARED_WAVEFRONTS,
    WAVEFRONTS,
    WARP_CYCLES
  )
  add(ATOMICS, ATOMIC_CONFLICTS, table.unpack(PARTS_OF_L2))
  add("lts__t_sector_hit_rate.pct", "l1tex__t_sector_hit_rate.pct", table.unpack(DRAM_BYTES))
  for _, name in pairs(UNITS) do
    add(name)
  end
  for _, way in ipairs { "ld", "st" } do
    add(SECTORS:format("global", way), SECTORS:format("local", way))
    add(REQUESTS:format(way), USED:format(way))
  end
  for _, reason in ipairs(STALLS) do
    add(STALLED:format(reason))
  end
  for _, instructions in ipairs { FLOPS, HALF_FLOPS } do
    for instruction in pairs(instructions) do
      add(EXECUTED:format(instruction))
    end
  end
  for base in pairs(known) do
    if counts_tensor_flops(base) then add(base .. ".sum") end
  end
  -- CUPTI fills passes in this order. The SMs' metrics need the most, and pack best when first.
  table.sort(names, function(a, b) return a > b end)
  return names
end

---Averages the counters of several launches. Rates are weighted by duration, and counts are not.
---@param launches table<string, number>[]
---@return table<string, number>
function metrics.mean(launches)
  local sums, weights = {}, {}
  for _, counters in ipairs(launches) do
    for name, value in pairs(counters) do
      local weight = name:find "%.sum$" and 1 or math.max(counters[DURATION] or 1, 1)
      sums[name] = (sums[name] or 0) + weight * value
      weights[name] = (weights[name] or 0) + weight
    end
  end
  for name, sum in pairs(sums) do
    sums[name] = sum / weights[name]
  end
  return sums
end

---@param counters table<string, number>
---@return number?
function metrics.dram_bytes(counters)
  local bytes
  for _, name in ipairs(DRAM_BYTES) do
    if counters[name] then bytes = (bytes or 0) + counters[name] end
  end
  return bytes
end

---@param extent integer[]
---@return integer
function metrics.volume(extent) return extent[1] * extent[2] * extent[3] end

---@param counters table<string, number>
---@param threads number that were launched
---@return number?
function metrics.flops(counters, threads)
  if not counters[EXECUTED:format "ffma"] then return nil end
  local function sum_of(instructions)
    local sum = 0
    for instruction, operations in pairs(instructions) do
      sum = sum + operations * (counters[EXECUTED:format(instruction)] or 0)
    end
    return sum
  end
  local flops, of_halves = sum_of(FLOPS), sum_of(HALF_FLOPS)
  if of_halves > HALF_FLOPS_FOR_CONSTANTS * threads then flops = flops + of_halves end
  for name, value in pairs(counters) do
    local base = name:match "^([^.]*)%.sum$"
    if base and counts_tensor_flops(base) then flops = flops + value end
  end
  return flops
end

---@param counters table<string, number>
---@return Busy? busy nil unless the units that decide a limit were read
function metrics.busy(counters)
  local busy = {}
  for unit, name in pairs(UNITS) do
    busy[unit] = counters[name] and math.min(counters[name] / 100, 1)
  end
  return busy.sm and busy.l1 and busy.l2 and busy or nil
end

---@param part number
---@param whole number
---@return number
local function share(part, whole) return whole > 0 and math.min(part / whole, 1) or 0 end

---A request takes at least one sector, so threads that all read one word waste nothing.
---@param value fun(name: string): number
---@param way "ld"|"st"
---@return Accesses
local function accesses_of(value, way)
  local sectors, used = value(SECTORS:format("global", way)), value(USED:format(way))
  local needed = used > 0 and math.max(used / 32, share(value(REQUESTS:format(way)), sectors)) or 1
  return { sectors = sectors, used = used, excess = math.max(1 - needed, 0) }
end

---@param value fun(name: string): number
---@return { reason: string, share: number }?
local function worst_stall(value)
  local worst
  for _, reason in ipairs(STALLS) do
    local part = share(value(STALLED:format(reason)), value(WARP_CYCLES))
    if part > (worst and worst.share or 0) then worst = { reason = reason, share = part } end
  end
  return worst
end

---@param kernel KernelRecord with its time
---@param gap_s number
---@param sm_count integer
---@return Figures
function metrics.figures(kernel, gap_s, sm_count)
  local counters = kernel.counters or {}
  local function value(name) return counters[name] or 0 end
  local l2 = 0
  for _, part in ipairs(PARTS_OF_L2) do
    l2 = math.max(l2, value(part))
  end
  return {
    kernel = kernel,
    seconds = kernel.time_s / kernel.calls,
    gap_s = gap_s,
    busy = metrics.busy(counters),
    l2 = l2 / 100,
    atomics = math.min(value(ATOMICS) / 100, 1),
    issue = value(ISSUE) / 100,
    dram_bytes = metrics.dram_bytes(counters) or 0,
    loads = accesses_of(value, "ld"),
    stores = accesses_of(value, "st"),
    local_sectors = value(SECTORS:format("local", "ld")) + value(SECTORS:format("local", "st")),
    conflicts = share(value(CONFLICTS), value(SHARED_WAVEFRONTS)),
    atomic_conflicts = share(value(ATOMIC_CONFLICTS), value(CONFLICTS)),
    shared = share(value(SHARED_WAVEFRONTS), value(WAVEFRONTS)),
    threads = counters[THREADS] or 32,
    resident = value(WARPS) / 100 * value(ACTIVE) / 100,
    sm_count = sm_count,
    stall = worst_stall(value),
  }
end

return metrics
