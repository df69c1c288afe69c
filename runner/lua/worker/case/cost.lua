-- What a call costs beyond the device's time: a loop of calls, its energy and its memory. Also
-- finds where foreign code waits for the device.
local copy = require "common.copy"
local json = require "gpubench.json"
local python = require "bindings.python.embed"
local trial = require "gpubench.trial"

local cost = {}

---The host is noisier than the card, and a loop is a second figure for many cases. So it may be
---this many times less precise than a time, and gets that much less time.
local LOOP_ALLOWANCE = 4

---A loop that keeps the card busy lasts long enough for the power cap to set in, unless its calls
---are too short to fill the card.
local POWER_CAP_S, LIGHT_S = 0.25, 10e-6

---Any other loop ends after this many calls for each second of --max-time, once it has had this
---share of that time. What noise is left then is the host's drift, which a longer loop hardly
---averages out.
local BRIEF_CALLS, BRIEF_SHARE = 1000, 0.015

---@param plan TrialPlan
---@param changes table
---@return any plan
local function with(plan, changes)
  local changed = copy(plan)
  for key, value in pairs(changes) do
    changed[key] = value
  end
  return changed
end

---Makes one more call of foreign code, under a trace, and gives the record its `memory_bytes`.
---@param record RoundRecord
---@param plan TrialPlan
---@param handler function
---@param find_wait boolean whether calls got stuck behind the gate
---@return string? wait what waits for the device, as a clause
function cost.observe(record, plan, handler, find_wait)
  ---@type PythonObservation
  local in_python = { pool_bytes = 0, pool_growth = 0 }
  local function run()
    in_python = python.observe(plan.run, find_wait) or in_python
  end
  local seen = trial.observe(with(plan, { run = run, hold = find_wait }), handler)
  if seen.memory_bytes and in_python.pool_bytes then
    -- The trace also sees a pool grow, which would count that memory twice.
    local beside_pools = math.max(seen.memory_bytes - in_python.pool_growth, 0)
    record.memory_bytes = beside_pools + in_python.pool_bytes
  end
  if not (seen.was_stuck and (seen.waits_in or in_python.place)) then return nil end
  local call = seen.waits_in or "a call"
  local place = in_python.place and " at " .. in_python.place or ""
  if call:find "Launch" then
    return ("it launches more than the driver can hold back, so that %s waits"):format(call)
  end
  return ("%s waits for the device%s"):format(call, place)
end

---Whether the device's time alone would mislead about foreign code.
---@param record RoundRecord
---@return boolean
function cost.is_bound_by_host(record)
  local time = assert(record.time)
  return time.single_calls or (time.host_s or 0) > time.estimate_s / 2
end

---@param attempt Attempt
---@param plan TrialPlan
---@param handler function
---@return TrialEnergy?
local function measure_energy(attempt, plan, handler)
  local record = attempt.record
  local uuid = (attempt.devices[record.backend] or {}).uuid
  ---@type TrialEnergy?, string?
  local energy, refusal = nil, "the case uses no card"
  if uuid then
    energy, refusal = trial.energy(with(plan, { uuid = uuid }), handler)
  end
  if refusal then table.insert(record.warnings, "no energy was measured: " .. refusal) end
  return energy
end

---@param record RoundRecord
---@param plan TrialPlan
---@return table changes to the plan
local function limits_of(record, plan)
  local time = assert(record.time)
  local keeps_card_busy = time.host_s and time.estimate_s > time.host_s / 2
  local is_heavy = keeps_card_busy and time.estimate_s * record.work.per > LIGHT_S
  local longest = plan.max_time / LOOP_ALLOWANCE
  return {
    precision = plan.precision * LOOP_ALLOWANCE,
    min_time = math.max(plan.min_time, is_heavy and math.min(POWER_CAP_S, longest) or 0),
    max_time = math.max(plan.min_time, longest),
    brief_calls = not is_heavy and BRIEF_CALLS * plan.max_time or nil,
    brief_time = BRIEF_SHARE * plan.max_time,
  }
end

---Gives the record its `loop`. The energy comes first, so that the loop's time is of a card that is
---as warm, and as near its power cap.
---@param attempt Attempt
---@param plan TrialPlan
---@param handler function
function cost.loop(attempt, plan, handler)
  local record, per = attempt.record, attempt.record.work.per
  local energy = attempt.options.energy and measure_energy(attempt, plan, handler) or nil
  local loop = trial.loop(with(plan, limits_of(record, plan)), handler)
  local estimate, half = loop.estimate / per, loop.half_width / per
  record.loop = {
    time_s = estimate,
    ci95_s = { math.max(estimate - half, estimate / 1000), estimate + half },
    calls = loop.calls,
    single_calls = plan.reset and true or nil,
    repeats_s = json.array(),
  }
  -- Both overstate it: a lone call finds the host's caches cold, and a loop's may wait for room.
  local time = assert(record.time)
  if time.host_s and loop.issuing then time.host_s = math.min(time.host_s, loop.issuing / per) end
  if not energy then return end
  local joules, error = energy.joules / per, energy.half_width / per
  record.loop.energy_j = joules
  record.loop.energy_ci95_j = { math.max(joules - error, 0), joules + error }
  record.loop.power_w, record.loop.idle_w = energy.watts, energy.idle_watts
end

return cost
