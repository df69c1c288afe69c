-- The second stage of a problem. The fastest of many rough times is partly luck, so the leaders are
-- measured again at full precision: on one card, in turns, so that drift favours none.
local clock = require "supervisor.clock"

local finals = {}

local PASSES, FEWEST_PASSES = 3, 2

---@param options Options
---@param began number
---@param pass integer
---@return boolean
local function is_due(options, began, pass)
  if options["repeat"] > 1 then return pass <= options["repeat"] end
  local is_late = options.budget_s and clock.now() > began + options.budget_s
  return pass <= (is_late and FEWEST_PASSES or PASSES)
end

---An unverified case cannot beat a faster finalist, so more passes would be wasted on it. That
---matters where nothing can be verified, and every case that was tried comes up in turn.
---@param trial Trial
---@param rival Trial? the best finalist of the earlier groups of leaders
---@return boolean?
local function is_beaten(trial, rival)
  return rival and trial.unverified and trial.time and trial.time.ci95_s[1] > rival.time.ci95_s[2]
end

---@param leaders Trial[]
---@param slots table<Trial, Slot>
---@param pass integer
---@param rival Trial?
---@return Trial[] order which is reversed with each pass
---@return PlannedCase[] cases
local function order_of(leaders, slots, pass, rival)
  local order, cases = {}, {}
  for i = 1, #leaders do
    local trial = leaders[pass % 2 == 1 and i or #leaders + 1 - i]
    if not slots[trial].ended and not is_beaten(trial, rival) then
      order[#order + 1], cases[#cases + 1] = trial, slots[trial].case
    end
  end
  return order, cases
end

---@param tuning Tuning
---@param problem Problem
---@param leaders Trial[]
---@param earlier table<Trial, Outcome[]>
---@return boolean done
local function measure_leaders(tuning, problem, leaders, earlier)
  local lane, options, slots = tuning.lanes[1], problem.batch.options, {}
  for _, trial in ipairs(leaders) do
    slots[trial] = { case = trial.slot.case, device = lane.device, variant = 1, last_round = 0 }
  end
  local pass, rival = 1, problem:finalists()[1]
  while is_due(options, problem.began, pass) do
    local order, cases = order_of(leaders, slots, pass, rival)
    if order[1] and options["repeat"] > 1 then lane:retire() end
    for _, trial in ipairs(order) do
      local slot, kept = slots[trial], (earlier[trial] or {})[pass]
      table.remove(cases, 1)
      local outcome = kept or tuning:measure(lane, slot, cases)
      if not outcome then return false end
      slot.last_round = pass
      problem:record(trial, slot, outcome)
      trial.is_final = true
      if not kept then tuning.journal:write(problem, slot, outcome) end
    end
    pass = pass + 1
  end
  return true
end

---@param tuning Tuning
---@param problem Problem
---@param earlier table<Trial, Outcome[]> passes of an earlier run that are still valid
function finals.measure(tuning, problem, earlier)
  problem.is_settling = true
  local leaders, is_rematch = problem:leaders(), false
  while leaders[1] and measure_leaders(tuning, problem, leaders, earlier) do
    local has_vacancy = false
    for _, trial in ipairs(leaders) do
      has_vacancy = has_vacancy or not trial.time or trial.unverified ~= nil
    end
    -- Work that slows down as the card warms up would make every rough time a challenger.
    if is_rematch and not has_vacancy and problem:front_runner() then return end
    leaders, is_rematch = problem:challengers(has_vacancy), true
  end
end

return finals
