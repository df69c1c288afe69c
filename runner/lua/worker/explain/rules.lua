-- Names what limits a kernel. The first rule that applies decides.
--
-- The thresholds for a unit are those of Nsight Compute's "GPU Speed Of Light" rule: it is near its
-- limit from 80% of its peak, a kernel is bound by latency where all are under 60%, and two within
-- 10 points are balanced. The Kernel Profiling Guide describes the metrics and the stall reasons.
local units = require "common.units"
local volume = require("worker.explain.metrics").volume

local NEAR_PEAK, IDLE, BALANCED = 0.8, 0.6, 0.1
---If a unit spends this share of the time on needless work, the waste is named as the limit.
local WASTE = 0.25
---About twice what an empty kernel takes in a trace.
local LAUNCH_S = 2.5e-6
---Below this occupancy, a scheduler has too few warps to switch between.
local FEW_WARPS = 1 / 3
---A smaller copy ends before it reaches the bus's full rate.
local LARGE_COPY = 1 << 20

---The advice for atomics: padding does not help threads that update the same address.
local FEWER_ATOMICS = "combine values in a warp or block first, or spread them over more addresses"

local STALLS = {
  long_scoreboard = "wait for loads from global memory; keep more in flight in each thread",
  short_scoreboard = "wait for shared memory or special functions; "
    .. "do independent work before using a result",
  barrier = "wait at barriers; synchronise less often, or even out the warps' work",
  membar = "wait at memory fences; use fewer, or of a narrower scope",
  wait = "wait for the result of the previous instruction; give each thread independent work",
  mio_throttle = "wait for a full queue of shared-memory or special-function instructions; "
    .. "use fewer, wider accesses",
  lg_throttle = "wait for a full queue of global-memory instructions; use fewer, wider accesses",
  math_pipe_throttle = "wait for one overloaded arithmetic pipeline; mix the kinds of instruction",
}

---@alias LimitRule fun(f: Figures): string?, string?

---@param share number
---@return string
local function percent(share) return share < 0.01 and "under 1%" or units.whole_percent(share) end

---@param f Figures
---@return number share
---@return string name
local function busiest_memory(f)
  local dram, l1 = f.busy.dram or 0, f.busy.l1
  local most = math.max(dram, f.l2, l1)
  return most, most == dram and "DRAM" or most == l1 and "L1 (with shared memory)" or "L2"
end

---@type LimitRule
local function launch(f)
  if f.seconds >= math.max(LAUNCH_S, f.gap_s) then return nil end
  local idle = (", and the GPU idles for %s between launches"):format(units.time(f.gap_s))
  local gap = f.gap_s > 0 and idle or ""
  local advice = "the kernel runs for only %s%s; "
    .. "give each launch more work, fuse kernels, or use a CUDA graph"
  return "launch", advice:format(units.time(f.seconds), gap)
end

---@type LimitRule
local function transfer(f)
  local bytes = f.kernel.bytes
  if not bytes then return nil end
  local moves = ("it transfers %s at %s"):format(
    units.memory(bytes),
    units.bytes_per_s(bytes / f.seconds)
  )
  if bytes >= LARGE_COPY then return "bandwidth", moves .. "; move fewer bytes" end
  return "latency", moves .. "; join small transfers into larger ones"
end

---@type LimitRule
local function uncounted(f)
  if f.busy then return nil end
  return "unknown", "no hardware counters were read, and the trace alone does not show the limit"
end

---@class Waste
---@field limit string
---@field busy number how busy the unit is
---@field needless number the share of the unit's work that is wasted
---@field advice string

---@param f Figures
---@return Waste[]
local function wastes_of(f)
  local sectors = math.max(f.loads.sectors + f.stores.sectors + f.local_sectors, 1)
  local with_sectors = math.max(f.busy.dram or 0, f.l2, f.busy.l1 * (1 - f.shared))
  local in_loads, in_stores = f.loads.excess * f.loads.sectors, f.stores.excess * f.stores.sectors
  local scattered = ("loads use %.0f of every 32 bytes that they fetch"):format(f.loads.used)
  if in_stores > in_loads then
    scattered = ("stores use %.0f of every 32 bytes that they touch"):format(f.stores.used)
  end
  local in_banks = ("bank conflicts make shared memory do %.1f times the work"):format(
    1 / math.max(1 - f.conflicts, 1 / 32)
  )
  return {
    {
      limit = "coalescing",
      busy = with_sectors,
      needless = (in_loads + in_stores) / sectors,
      advice = scattered .. "; have consecutive threads access consecutive addresses",
    },
    {
      limit = "spills",
      busy = with_sectors,
      needless = f.local_sectors / sectors,
      advice = percent(f.local_sectors / sectors)
        .. " of the memory traffic is local memory, such as register spills; "
        .. "keep fewer values live, or index arrays by constants",
    },
    {
      limit = "bank-conflicts",
      busy = f.busy.l1,
      needless = f.shared * f.conflicts,
      advice = f.atomic_conflicts > 0.5
          and ("atomics collide on an address or bank: %s; %s"):format(in_banks, FEWER_ATOMICS)
        or in_banks .. "; pad or swizzle the array",
    },
    {
      limit = "divergence",
      busy = f.issue,
      needless = 1 - f.threads / 32,
      advice = ("on average only %.0f of a warp's 32 threads are active"):format(f.threads)
        .. "; have them take the same branches",
    },
  }
end

---The largest waste, unless some other unit is at its limit anyway.
---@type LimitRule
local function waste(f)
  local busiest = math.max(f.busy.sm, (busiest_memory(f)))
  local most, limit, advice = WASTE, nil, nil
  for _, found in ipairs(wastes_of(f)) do
    local matters = busiest < NEAR_PEAK or found.busy > busiest - BALANCED
    if matters and found.busy * found.needless >= most then
      most, limit, advice = found.busy * found.needless, found.limit, found.advice
    end
  end
  return limit, advice
end

---@type LimitRule
local function busy_unit(f)
  local sm, memory, name = f.busy.sm, busiest_memory(f)
  local tensor, busiest = f.busy.tensor or 0, math.max(sm, memory)
  if busiest < IDLE then return nil end
  -- SM throughput includes the memory instruction queues, so the issue rate breaks a tie.
  local is_tie, issues_much = math.abs(sm - memory) < BALANCED, math.max(f.issue, tensor) >= IDLE
  local by_sm = ("the SMs are at %s of their peak"):format(percent(sm))
  local by_memory = ("%s is at %s of its peak"):format(name, percent(memory))
  if is_tie and not issues_much or not is_tie and memory > sm then
    return "bandwidth", by_memory .. "; move fewer bytes, or reuse them in shared memory"
  elseif is_tie and busiest < NEAR_PEAK then
    return "unknown", ("%s and %s, so neither alone is the limit"):format(by_sm, by_memory)
  elseif tensor >= IDLE then
    local by_tensor = ("the tensor cores are busy %s of the time"):format(percent(tensor))
    return "compute", by_tensor .. "; do less work, or use a narrower type"
  end
  return "compute", by_sm .. "; use fewer or cheaper instructions"
end

---Atomics on a few addresses queue at one L2 slice, which more warps or loads would not relieve.
---@type LimitRule
local function contention(f)
  if f.atomics < IDLE then return nil end
  local advice = "warps queue for atomics, which keep one slice of L2 busy %s of the time; %s"
  return "latency", advice:format(percent(f.atomics), FEWER_ATOMICS)
end

---@type LimitRule
local function occupancy(f)
  if f.resident >= FEW_WARPS then return nil end
  local kernel, blocks = f.kernel, volume(f.kernel.grid)
  local cause = "the blocks are too few or finish unevenly; use more and smaller blocks"
  if blocks < f.sm_count then
    cause = ("its %s cannot fill %d SMs"):format(units.count(blocks, "block"), f.sm_count)
  elseif (kernel.occupancy or 1) < FEW_WARPS then
    local form = "blocks of %d threads, with %d registers a thread and %d bytes of shared memory, "
      .. "allow at most %s"
    cause = form:format(
      volume(kernel.block),
      kernel.registers,
      kernel.shared_bytes,
      percent(kernel.occupancy)
    )
  end
  return "occupancy",
    ("achieved occupancy is %s: %s"):format(percent(f.resident), cause)
end

---@type LimitRule
local function latency(f)
  local most = math.max(f.busy.sm, (busiest_memory(f)))
  local idle = ("the SMs and memory reach at most %s of their peak"):format(percent(most))
  if not f.stall or f.stall.share < WASTE then
    return "unknown", idle .. ", and no stall reason stands out"
  end
  return "latency",
    ("%s, and for %s of their time warps %s"):format(
      idle,
      percent(f.stall.share),
      STALLS[f.stall.reason]
    )
end

---@param figures Figures
---@return string limit
---@return string advice
return function(figures)
  for _, rule in ipairs { launch, transfer, uncounted, waste, busy_unit, contention, occupancy } do
    local limit, advice = rule(figures)
    if limit then return limit, assert(advice) end
  end
  local limit, advice = latency(figures)
  return assert(limit), assert(advice)
end
