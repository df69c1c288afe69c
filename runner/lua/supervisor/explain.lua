-- Has cases explained, once all timing is over: a profiler changes what later work costs in its
-- process. Each case is set up again for it, and keeps its time whatever happens then.
local console = require "common.console"
local devices = require "supervisor.devices"
local lane = require "supervisor.lane"
local records = require "results.record"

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
---@return Explanation? explanation nil when the lane has to stop
local function ask(current, slot, request)
  local outcome = current:attempt(slot, request)
  if not outcome then return nil end
  local status, message = outcome.record.status, outcome.record.message
  local has_explained = current.child.has_explained
  current.child.has_explained = true
  -- CUPTI may have tripped over what an earlier case left, such as code that Python has unloaded.
  if status == "crashed" and has_explained then return ask(current, slot, request) end
  if status == "ok" then return outcome.explanation or {} end
  if request.trace_only then return { explain_note = LOST:format("trace", message) } end
  -- Counting runs kernels one at a time, which not all work survives.
  request.trace_only = true
  local traced = ask(current, slot, request)
  if traced then
    traced.explain_note = traced.explain_note or LOST:format("counters", message)
  end
  return traced
end

---@param current Lane
---@param slot Slot
---@return boolean done false when the lane has to stop
local function explain_slot(current, slot)
  if slot.sanitizing and slot.sanitizing.status ~= "ok" then return true end
  local record = records.unpack(slot[#slot])
  if record.status ~= "ok" or not record.work or record.backend == "host" then return true end
  ---@type Explanation?
  local explanation = { explain_note = NO_PROFILER }
  if record.backend == "cuda" then
    explanation = ask(current, slot, {
      counters = current.batch.options.counters,
      hold = record.time and record.time.gated,
      call_s = record.time and record.time.estimate_s * record.work.per or 0,
    })
  end
  slot.explanation = explanation and records.pack(explanation)
  return explanation ~= nil
end

---@param lanes Lane[]
---@param slots Slot[] that have been measured
function explain.all(lanes, slots)
  local display, done = lanes[1].display, 0
  function display.status() return ("explaining, %d of %d"):format(done, #slots) end
  lane.each(lanes, function(current)
    current.lookahead.upcoming = nil
    for _, slot in ipairs(slots) do
      if slot.device == current.device and slot[1] then
        if not explain_slot(current, slot) then return end
        done = done + 1
      end
    end
  end)
end

return explain
