-- The first stage of a problem: the lanes roughly measure the cases that the searcher proposes,
-- until the budget is spent or there are no more.
local clock = require "supervisor.clock"

local trying = {}

---@class Trying
---@field tuning Tuning
---@field problem Problem
---@field queue PlannedCase[] proposed, and not yet begun
---@field unreported KnownCase[]
---@field proposed integer with those that were kept
---@field has_no_more? boolean the searcher has no more
---@field passes table<Trial, Outcome[]> of an earlier run, until a new case works
local Trying = {}
Trying.__index = Trying

---Cases that are chosen before their turn, so that compilers can work on them. Under a budget of
---cases the number ignores --jobs, so that a seed gives the same search on any machine.
local AHEAD = 8

---A case is clearly slow when its every sample is this many times the best so far.
local CLEARLY_SLOW = 1.2

---The share of a time budget that this stage may use; the rest is for the finals.
local SEARCH_SHARE = 0.85

---@param proposal Proposal?
---@param asked integer
function Trying:accept(proposal, asked)
  self.has_no_more = not proposal or #proposal.cases < asked
  if not proposal then return end
  for _, case in ipairs(proposal.cases) do
    local benchmark = self.problem.case.benchmark
    table.insert(self.queue, { id = case.id, params = case.params, benchmark = benchmark })
  end
  self.proposed = self.proposed + #proposal.cases
  self.problem.combinations = proposal.combinations
  self.problem.is_exhausted = proposal.is_exhausted
end

---Tells the searcher of the problem, and takes over what an earlier run has tried of it.
---@param tuning Tuning
---@param problem Problem
---@return Trying
function trying.begin(tuning, problem)
  local self = { tuning = tuning, problem = problem, queue = {}, unreported = {}, passes = {} }
  local case, known, earlier_cases = problem.case, {}, {}
  for i, earlier in ipairs(tuning.journal:recall(problem)) do
    local tried = earlier.slot.case
    known[i] = { id = tried.id, params = tried.params, seconds = earlier.seconds }
    earlier_cases[tried.id] = earlier
  end
  local described = { benchmark = case.benchmark.name, id = case.id, known = known }
  local proposal =
    tuning.searcher:ask(case.benchmark, { problem = described, tried = {}, count = 0 })
  for _, id in ipairs(proposal and proposal.kept or {}) do
    local earlier = earlier_cases[id]
    self.passes[problem:add(earlier.slot, earlier.rough)] = earlier.passes
    problem.began = problem.began - earlier.rough.seconds / #tuning.lanes
  end
  self.proposed = #problem.trials
  setmetatable(self, Trying):accept(proposal, 0)
  return self
end

---@return boolean
function Trying:has_time()
  local seconds = self.problem.batch.options.budget_s
  return not seconds or clock.now() < self.problem.began + SEARCH_SHARE * seconds
end

---@return PlannedCase?
function Trying:next_case()
  local tuning = self.tuning
  tuning.searcher:await_turn()
  if self.proposed > 0 and not self:has_time() then return nil end
  local options = self.problem.batch.options
  local ahead = options.budget and AHEAD or math.max(AHEAD, options.jobs or 1)
  local left = (options.budget or math.maxinteger) - self.proposed
  local count = self.has_no_more and 0 or math.min(ahead - #self.queue, left)
  if count > 0 then self:report(count) end
  return table.remove(self.queue, 1)
end

---@param count integer how many cases to ask for in return
function Trying:report(count)
  local request = { tried = self.unreported, count = count }
  self.unreported = {}
  self:accept(self.tuning.searcher:ask(self.problem.case.benchmark, request), count)
end

---One lane's share.
---@param lane Lane
function Trying:work(lane)
  local problem = self.problem
  for case in self.next_case, self do
    local best = problem.best and problem.best.time
    local slot = { case = case, device = lane.device, variant = 1, last_round = 1 }
    slot.rough = { cutoff_s = best and CLEARLY_SLOW * best.estimate_s }
    local outcome = self.tuning:measure(lane, slot, self.queue)
    if not outcome then return end
    local time = problem:add(slot, outcome).time
    self.tuning.journal:write(problem, slot, outcome)
    table.insert(self.unreported, { id = case.id, seconds = time and time.estimate_s or false })
    -- A new result may change who the leaders are, so discard the passes made so far.
    if time then self.passes = {} end
  end
end

---Reports the last times too, since the searcher carries what it learns to the next problem.
function Trying:finish()
  self:report(0)
  self.problem.is_whole = self.problem.is_exhausted and #self.problem.trials == self.proposed
end

return trying
