-- The second stage of a problem. The fastest of many rough times is partly luck, so the leaders are
-- measured again at full precision: on one card, in turns, so that drift favours none.
local clock = require "supervisor.clock"
local ranking = require "ranking"
local turns = require "ranking.turns"

local finals = {}

---@param problem Problem
---@param began number when the contest did
---@param passes integer so far
---@return boolean has_time for two more passes than that
local function has_time(problem, began, passes)
  local options = problem.batch.options
  if options["repeat"] > 1 and not options.adds_repeats then return false end
  return 2 * (clock.now() - began) / passes < problem.schedule:left_s()
end

---An unverified case cannot beat a faster finalist, so more passes would be wasted on it. That
---matters where nothing can be verified, and every case that was tried comes up in turn.
---@param trial Trial
---@param rival Trial? the best finalist of the earlier groups of leaders
---@return boolean?
local function is_beaten(trial, rival)
  return rival and trial.unverified and trial.time and trial.time.ci95_s[1] > rival.time.ci95_s[2]
end

---Under a deadline there are only as many entrants as there is time for, and two at the least.
---@param problem Problem
---@param leaders Trial[]
---@param device integer
---@return Contest
local function contest_of(problem, leaders, device)
  local schedule, rounds = problem.schedule, problem.batch.options["repeat"]
  local passes = math.max(rounds, 2)
  local count = math.floor(math.min(#leaders, math.max(schedule:room_for(passes + 1), 2)))
  local max_time = schedule:max_time(count * passes)
  -- Turns judge the ratios of measured figures, and a metric need not be one.
  local contest = { figures = { time = not problem.objective.is_metric or nil } }
  for i = 1, count do
    local slot = { case = leaders[i].slot.case, device = device, variant = 1, last_round = 0 }
    slot.is_one_process, slot.max_time = rounds == 1, max_time
    -- A loop that nobody asked for decides nothing here, and can take ten times as long as a pass.
    slot.loops_once = true
    contest[i] = { id = slot.case.id, passes = {}, trial = leaders[i], slot = slot }
  end
  return contest
end

---@param problem Problem
---@param contest Contest that has been played
local function mark_turns(problem, contest)
  local objective = problem.objective
  for _, entrant in ipairs(contest) do
    turns.mark(entrant.trial, entrant.turns)
    -- A record keeps the outcome only of a contest for the shortest time.
    local is_of_time = objective.is_speed or objective.key == "loop" and not objective.is_maximized
    entrant.slot.turns = is_of_time and { [objective.key] = entrant.turns.time } or nil
  end
end

---@param tuning Tuning
---@param problem Problem
---@param contest Contest
---@param earlier table<Trial, Outcome[]>
---@return boolean done
local function play(tuning, problem, contest, earlier)
  local lane, options, rival = tuning.lanes[1], problem.batch.options, problem:finalists()[1]
  local is_fresh, began, latest = options["repeat"] > 1, clock.now(), nil
  local function measure(entrant, pass, later)
    local trial, slot, upcoming = entrant.trial, entrant.slot, {}
    if is_fresh and pass ~= latest then lane:retire() end
    latest = pass
    for i, other in ipairs(later) do
      upcoming[i] = other.slot.case
    end
    local kept = (earlier[trial] or {})[pass]
    local outcome = kept or tuning:measure(lane, slot, upcoming, problem.schedule.deadline)
    if not outcome then return nil end
    slot.last_round = pass
    problem:record(trial, slot, outcome)
    trial.is_final, entrant.is_out = true, is_beaten(trial, rival)
    if not kept then tuning.journal:write(problem, slot, outcome) end
    return problem.objective.is_metric and outcome.record or problem.objective:view(outcome.record)
  end
  local done = turns.play({ contest }, {
    measure = measure,
    precision = options.precision,
    is_fresh = is_fresh,
    least = is_fresh and options["repeat"] or nil,
    has_time = function(passes) return has_time(problem, began, passes) end,
  })
  if done then mark_turns(problem, contest) end
  return done
end

---@param problem Problem
---@param contest Contest that was cut short
---@return boolean whether an entrant that may be the best has had no pass
local function is_undecided(problem, contest)
  local best = problem:finalists()[1]
  for _, entrant in ipairs(contest) do
    local trial = entrant.trial
    if not (trial.is_final or best and ranking.is_far_behind(trial.time, best.time)) then
      return true
    end
  end
  return false
end

---@param tuning Tuning
---@param problem Problem
---@param earlier table<Trial, Outcome[]> passes of an earlier run that are still valid
function finals.measure(tuning, problem, earlier)
  problem.is_settling = true
  local leaders, is_rematch = problem:leaders(), false
  while leaders[1] do
    local contest = contest_of(problem, leaders, tuning.lanes[1].device)
    if not play(tuning, problem, contest, earlier) then
      problem.lacks_finals = is_undecided(problem, contest)
      return
    end
    local has_vacancy = false
    for _, entrant in ipairs(contest) do
      local trial = entrant.trial
      has_vacancy = has_vacancy or not trial.time or trial.unverified ~= nil
    end
    -- Work that slows down as the card warms up would make every rough time a challenger.
    if is_rematch and not has_vacancy and problem:front_runner() then return end
    leaders, is_rematch = problem:challengers(has_vacancy), true
  end
end

return finals
