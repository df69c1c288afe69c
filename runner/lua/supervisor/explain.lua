-- Has cases explained, once all timing is over: a profiler changes what later work costs in its
-- process. Each case is set up again for it, and keeps its time whatever happens then.
--
-- The lines come last, in new workers that set each case up once more. CUPTI samples only code that
-- is loaded after sampling was turned on, and some versions cannot count once it has been on.
--
-- Only one process at a time can count or sample a card. So a worker that explains keeps its turn
-- until it ends, and the cases that need the same worker are explained together.
local console = require "common.console"
local devices = require "supervisor.devices"
local lane = require "supervisor.lane"
local mishaps = require "supervisor.mishaps"
local records = require "results.record"
local text = require "common.text"

local explain = {}

local NO_PROFILER = "no trace or counters: CUPTI does not see Vulkan; run the case with --once "
  .. "under a profiler that does, such as Nsight Graphics"
local LOST = "no %s: %s"

---Refuses a name that is no metric, before anything runs.
---@param options Options
---@param indexes integer[]
function explain.vet_counters(options, indexes)
  for _, index in ipairs(options.counters and indexes or {}) do
    local found = devices.counters(index, options.counters)
    if found.unknown then
      console.refuse(
        "--counters: %s has no metric '%s'; the nearest are %s; "
          .. "'gpubench devices --counters' lists all",
        found.chip or "CUPTI",
        found.unknown,
        table.concat(found.nearest, ", ")
      )
    end
  end
end

---@param current Lane
---@param slot Slot
---@param request ExplainRequest
---@return ExplainAnswer? explanation nil when the lane has to stop
local function ask(current, slot, request)
  local outcome = current:attempt(slot, request)
  if not outcome then return nil end
  local status, message = outcome.record.status, outcome.record.message
  local has_explained = current.child.explained > 1
  -- CUPTI may have tripped over what an earlier case left, such as code that Python has unloaded.
  if status == "crashed" and has_explained then return ask(current, slot, request) end
  -- The modules of earlier cases stay loaded, and may hold much memory.
  if has_explained and mishaps.lacked_memory(outcome) then
    current:retire()
    return ask(current, slot, request)
  end
  if status == "ok" then return outcome.explanation --[[@as ExplainAnswer?]] or {} end
  if request.trace_only then return { explain_note = LOST:format("trace", message) } end
  -- Counting runs kernels one at a time, which not all work survives.
  request.trace_only = true
  local traced = ask(current, slot, request)
  if traced then
    traced.explain_note = traced.explain_note or LOST:format("counters", message)
  end
  return traced
end

---A case that waits for its lines.
---@class Unsampled
---@field slot Slot
---@field request ExplainRequest

---@param current Lane
---@param slot Slot
---@param waiting table<string, Unsampled[]> by the host code that they load
---@return boolean done false when the lane has to stop
local function explain_slot(current, slot, waiting)
  if slot.sanitizing and slot.sanitizing.status ~= "ok" then return true end
  local record = records.unpack(slot[#slot])
  if record.status ~= "ok" or not record.work or record.backend == "host" then return true end
  ---@type ExplainRequest
  local request = {
    counters = current.batch.options.counters,
    hold = record.time and record.time.gated,
    call_s = record.time and record.time.estimate_s * record.work.per or 0,
    peak_fraction = record.peak_fraction,
  }
  ---@type ExplainAnswer?
  local explanation = { explain_note = NO_PROFILER }
  if record.backend == "cuda" then explanation = ask(current, slot, request) end
  if explanation and explanation.may_sample then
    local code = table.concat(current.child.code or {}, "\0")
    waiting[code], explanation.may_sample = waiting[code] or {}, nil
    table.insert(waiting[code], { slot = slot, request = request })
  end
  slot.explanation = explanation and records.pack(explanation)
  return explanation ~= nil
end

---@param current Lane
---@param case Unsampled
---@param no_sampler string? why an earlier case could not be sampled, which holds for this one too
---@return boolean done false when the lane has to stop
---@return string? no_sampler
local function add_lines(current, case, no_sampler)
  local explanation = records.unpack(case.slot.explanation) --[[@as ExplainAnswer]]
  local problem = no_sampler
  if not no_sampler then
    case.request.add_lines_to = explanation
    local outcome = current:attempt(case.slot, case.request)
    case.request.add_lines_to = nil
    if not outcome then return false end
    local answer = outcome.explanation or {} --[[@as ExplainAnswer]]
    explanation, no_sampler = answer.kernels and answer or explanation, answer.no_sampler
    problem = no_sampler or outcome.record.message
  end
  explanation.explain_note = explanation.explain_note or problem and LOST:format("lines", problem)
  case.slot.explanation = records.pack(explanation)
  return true, no_sampler
end

---@param current Lane
---@param slots Slot[]
---@param counts { explained: integer, sampled: integer } over all the lanes
local function explain_on(current, slots, counts)
  current.lookahead.upcoming = nil
  local waiting = {}
  for _, slot in ipairs(current.workers:grouped(slots)) do
    if slot.device == current.device and slot[1] then
      if not explain_slot(current, slot, waiting) then return end
      counts.explained = counts.explained + 1
    end
  end
  local is_done, no_sampler
  for _, code in ipairs(text.sorted_keys(waiting)) do
    current:retire()
    for _, case in ipairs(waiting[code]) do
      counts.sampled = counts.sampled + 1
      is_done, no_sampler = add_lines(current, case, no_sampler)
      if not is_done then return end
    end
  end
end

---@param lanes Lane[]
---@param slots Slot[] that have been measured
function explain.all(lanes, slots)
  local display, counts = lanes[1].display, { explained = 0, sampled = 0 }
  function display.status()
    if counts.sampled > 0 then return ("finding lines, %d of %d"):format(counts.sampled, #slots) end
    return ("explaining, %d of %d"):format(counts.explained, #slots)
  end
  lane.each(lanes, function(current)
    explain_on(current, slots, counts)
    current:retire()
  end)
end

return explain
