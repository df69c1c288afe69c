-- Names what limits a kernel. The first rule that applies decides.
--
-- The thresholds for a unit are those of Nsight Compute's "GPU Speed Of Light" rule: it is near its
-- limit from 80% of its peak, a kernel is bound by latency where all are under 60%, and two within
-- 10 points are balanced. The Kernel Profiling Guide describes the metrics and the stall reasons.
local units = require "common.units"
local volume = require("worker.explain.metrics").volume

local NEAR_PEAK, IDLE, BALANCED = 0.8, 0.6, 0.1
---A unit that is busy with needless work for this share of the time is not the cause; that work is.
local WASTE = 0.25
---About twice what an empty kernel takes in a trace.
local LAUNCH_S = 2.5e-6
---With fewer warps than this share, a scheduler has too few to switch to.
local FEW_WARPS = 1 / 3
---A smaller copy is over before the bus is full.
local LARGE_COPY = 1 << 20

---Padding does not part threads that want the same word.
local FEWER_ATOMICS = "combine values in a warp or block first, or spread them over more words"

local STALLS = {
  long_scoreboard = "wait for loads; keep more loads in flight in each thread",
  short_scoreboard = "wait for shared memory or special functions; use a result later",
  barrier = "wait at barriers; synchronise less often, or even out the warps' work",
  membar = "wait at memory fences; use fewer, or of a narrower scope",
  wait = "wait for the instruction before; give each thread independent work",
  mio_throttle = "queue for shared memory or special functions; use fewer, wider accesses",
  lg_throttle = "queue for global memory; use fewer, wider accesses",
  math_pipe_throttle = "queue for one arithmetic unit; mix the kinds of instruction",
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
  local gap = f.gap_s > 0 and (" between gaps of %s"):format(units.time(f.gap_s)) or ""
  local advice = "it runs for only %s%s; give a launch more work, fuse it, or use a graph"
  return "launch", advice:format(units.time(f.seconds), gap)
end

---@type LimitRule
local function transfer(f)
  local bytes = f.kernel.bytes
  if not bytes then return nil end
  local moves = ("it moves %s at %s"):format(
    units.memory(bytes),
    units.bytes_per_s(bytes / f.seconds)
  )
  if bytes >= LARGE_COPY then return "bandwidth", moves .. "; move fewer bytes" end
  return "latency", moves .. "; join small transfers into larger ones"
end

---@type LimitRule
local function uncounted(f)
  if not f.busy then return "unknown", "without its counters the trace does not decide it" end
end

---@class Waste
---@field limit string
---@field busy number how busy the unit is
---@field needless number the share of its work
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
  local in_banks = ("shared memory does %.1f times the work"):format(
    1 / math.max(1 - f.conflicts, 1 / 32)
  )
  return {
    {
      limit = "coalescing",
      busy = with_sectors,
      needless = (in_loads + in_stores) / sectors,
      advice = scattered .. "; have neighbouring threads use neighbouring words",
    },
    {
      limit = "spills",
      busy = with_sectors,
      needless = f.local_sectors / sectors,
      advice = percent(f.local_sectors / sectors)
        .. " of its traffic is local memory; keep fewer values live, or index arrays by constants",
    },
    {
      limit = "bank-conflicts",
      busy = f.busy.l1,
      needless = f.shared * f.conflicts,
      advice = f.atomic_conflicts > 0.5
          and ("atomics meet on a word or bank, so %s; %s"):format(in_banks, FEWER_ATOMICS)
        or in_banks .. "; pad or swizzle the array",
    },
    {
      limit = "divergence",
      busy = f.issue,
      needless = 1 - f.threads / 32,
      advice = ("an instruction keeps %.0f of a warp's 32 threads busy"):format(f.threads)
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
  -- The SMs' figure includes their queues for memory, so in a tie the instructions decide.
  local is_tie, works = math.abs(sm - memory) < BALANCED, math.max(f.issue, tensor) >= IDLE
  local by_sm = ("the SMs are at %s of their peak"):format(percent(sm))
  local by_memory = ("%s is at %s of its peak"):format(name, percent(memory))
  if is_tie and not works or not is_tie and memory > sm then
    return "bandwidth", by_memory .. "; move fewer bytes, or reuse them nearer the cores"
  elseif is_tie and busiest < NEAR_PEAK then
    return "unknown", ("%s and %s, so both would have to do less"):format(by_sm, by_memory)
  elseif tensor >= IDLE then
    local by_tensor = ("the tensor cores are busy %s of the time"):format(percent(tensor))
    return "compute", by_tensor .. "; do less work, or in a narrower type"
  end
  return "compute", by_sm .. "; use fewer or cheaper instructions"
end

---Neither more warps nor more loads in flight would shorten the queue at that slice.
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
  local cause = "its blocks are too few or end unevenly; use more, smaller ones"
  if blocks < f.sm_count then
    cause = ("its %s cannot fill %d SMs"):format(units.count(blocks, "block"), f.sm_count)
  elseif (kernel.occupancy or 1) < FEW_WARPS then
    local form = "blocks of %d threads, %d registers and %d shared bytes allow %s"
    cause = form:format(
      volume(kernel.block),
      kernel.registers,
      kernel.shared_bytes,
      percent(kernel.occupancy)
    )
  end
  return "occupancy",
    ("%s of the places for warps are taken: %s"):format(percent(f.resident), cause)
end

---@type LimitRule
local function latency(f)
  local most = math.max(f.busy.sm, (busiest_memory(f)))
  local idle = ("neither the SMs nor memory pass %s of their peak"):format(percent(most))
  if not f.stall or f.stall.share < WASTE then
    return "unknown", idle .. ", and no stall stands out"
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
