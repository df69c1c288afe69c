-- One device's share of a batch, and the workers that measure it. Whatever a case does, it costs
-- that case alone: a worker that crashes, overruns its time or loses its device is replaced.
local children = require "supervisor.children"
local clock = require "supervisor.clock"
local console = require "common.console"
local limits = require "common.limits"
local mishaps = require "supervisor.mishaps"
local process = require "gpubench.process"
local protocol = require "protocol"
local record = require "results.record"
local workers = require "supervisor.workers"

local lane = {}

---@class Lane
---@field batch Batch
---@field device integer
---@field display Progress
---@field compilers Compilers
---@field lookahead Lookahead
---@field workers Workers
---@field deadline number at which a case is given up without a record; math.huge outside a search
---@field child? Worker that had the latest case; it may have ended
local Lane = {}
Lane.__index = Lane

---Added to the time limit for loading a script, so that a worker's slow start does not use it up.
local START_S = 2

local POLL_S = 0.005

---Explaining takes about 20 calls, and one more that counts each instruction and is far slower.
local CALLS_TO_EXPLAIN = 100

---A scheduler that shares a node in slices may suspend every attempt at a long case.
local MOST_SUSPENDED_ATTEMPTS = 3
local SUSPENDED = "the job was suspended during each attempt at this case, which may be in its time"

---One for each of the batch's devices.
---@param batch Batch
---@param display Progress
---@param compilers Compilers
---@return Lane[]
function lane.all(batch, display, compilers)
  local lanes = {}
  for i, device in ipairs(batch.indexes) do
    local own = workers.new(batch, display)
    lanes[i] = setmetatable({
      batch = batch,
      device = device,
      display = display,
      compilers = compilers,
      lookahead = compilers:add_lane(own.templates),
      workers = own,
      deadline = math.huge,
    }, Lane)
  end
  return lanes
end

---Does the job on each lane at once.
---@param lanes Lane[]
---@param job fun(current: Lane)
function lane.each(lanes, job)
  local jobs = {}
  for i, current in ipairs(lanes) do
    jobs[i] = function()
      job(current)
    end
  end
  children.together(jobs, function(links)
    lanes[1].display:update()
    return lanes[1].compilers:attend(links)
  end)
end

---A wait or a build, during which the case's own time limit is suspended and another applies.
---@class Pause
---@field since number
---@field allowed number
---@field holder? string who has the card, or
---@field task? string what is being built or imported

---@param message Message of the kind "waiting" or "preparing"
---@return Pause
function Lane:pause(message)
  local options = self.batch.options
  if message.kind == "waiting" then
    -- Where a card takes only one process, that may be another worker of this lane.
    local was_ours = message.body == protocol.SOLE_USER and self.workers:retire()
    if not was_ours then self.display:waiting(self.device, message.body) end
    return { since = clock.now(), allowed = options.wait or limits.WAIT_S, holder = message.body }
  end
  self.display:preparing(message.body)
  local allowed = options.build_timeout or limits.BUILD_S
  return { since = clock.now(), allowed = allowed, task = message.body }
end

---@param case PlannedCase
---@param loss Loss
---@param allowed number the case's own limit
---@param pause Pause?
---@return Measured? answer in place of the worker's; nil when the lane has to stop
function Lane:answer_for(case, loss, allowed, pause)
  local message = loss.message
  if loss.status == "interrupted" then return nil end
  if loss.status == "timeout" and clock.now() >= self.deadline then return nil end
  if loss.status == "timeout" and pause and pause.holder then
    local note = "gave up on device %d after waiting %g s for %s; --wait allows more"
    console.note(note, self.device, pause.allowed, pause.holder)
    return nil
  elseif loss.status == "timeout" and pause then
    local form = "timed out after %g s while %s; --build-timeout allows more"
    message = form:format(pause.allowed, pause.task)
  elseif loss.status == "timeout" then
    message = ("timed out after %g s; 'timeout' or --timeout allows more"):format(allowed)
  end
  local failure = record.failure(loss.status, case.benchmark.place .. ": " .. message)
  return { record = failure, fatal = true, signal = loss.signal }
end

---Follows one case to its end. Loading the script, building and waiting for the card do not count
---against its time limit.
---@param child Child
---@param case PlannedCase
---@param more_s number seconds to add to its time limit
---@return Outcome? outcome nil when the lane has to stop
---@return boolean? began false when the worker was lost before the case's own code ran
function Lane:follow(child, case, more_s)
  local heard, started = { read = {}, device = {}, loading = {}, unwelcome = {} }, false
  local allowed = (self.batch.options.timeout or limits.TIMEOUT_S) + START_S
  local asked, waited, pause = clock.now(), 0, nil
  local deadline = asked + allowed
  while true do
    local limit = pause and pause.since + pause.allowed or deadline
    local message = child:receive(math.min(limit, self.deadline))
    local kind, body = message.kind, message.body
    self.compilers:overhear(self.lookahead, case, message)
    if heard[kind] then
      table.insert(heard[kind], body)
    elseif kind == "remark" then
      self.batch:remark(body)
    elseif kind == "pause_compilers" then
      child:send(protocol.compilers_paused(self.compilers:set_paused(self.lookahead, true)))
      deadline = clock.now() + allowed -- it may be about to measure again
    elseif kind == "started" then
      started, allowed = true, self.batch:timeout(case) + more_s
      deadline = clock.now() + allowed
    elseif kind == "waiting" or kind == "preparing" then
      pause = pause or self:pause(message)
    elseif pause and kind == (pause.holder and "turn" or "prepared") then
      local seconds = clock.now() - pause.since
      deadline = deadline + seconds
      waited = waited + (pause.holder and seconds or 0)
      pause = nil
      self.display:preparing(nil)
    elseif kind == "lost" or kind == "measured" then
      self.display:preparing(nil)
      local outcome = body
      if kind == "lost" then outcome = self:answer_for(case, body, allowed, pause) end
      if not outcome then return nil end
      ---@cast outcome Outcome
      outcome.reads, outcome.devices = heard.read, heard.device
      outcome.code, outcome.unwelcome = heard.loading, heard.unwelcome[1]
      outcome.seconds = clock.now() - asked - waited
      return outcome, started or kind == "measured"
    end
  end
end

---@return WorkerSettings
function Lane:settings()
  return {
    job = "measurer",
    options = self.batch.options,
    device = self.device,
    cache = self.compilers.cache,
    erase_line = console.erase_line,
  }
end

---@return boolean
function Lane:must_stop()
  return self.batch.halted or process.interruption() ~= nil or clock.now() >= self.deadline
end

---Ends the workers, so that the next case gets a fresh one.
function Lane:retire()
  self.workers:retire()
  self.child = nil
end

---@param worker Worker
---@param slot Slot
---@param explain? ExplainRequest in place of the timing
---@return Outcome? outcome nil when the lane has to stop
---@return boolean? began
function Lane:ask(worker, slot, explain)
  local request = worker:request_for(slot.case, slot.variant)
  request.rough, request.explain, request.code = slot.rough, explain, worker.code
  -- Only a case's first measurement may choose a loop by itself, since its rivals have to follow.
  request.loop = slot.loop or slot[1] and not slot.loops_once and record.unpack(slot[1]).loop ~= nil
  request.max_time = slot.max_time
  request.is_brief, request.retiming = self.batch:manner(slot)
  worker:send(protocol.measure(request))
  worker.explained = explain and (worker.explained or 0) + 1
  local more_s = explain and CALLS_TO_EXPLAIN * explain.call_s or 0
  local outcome, began = self:follow(worker, slot.case, more_s)
  self.compilers:set_paused(self.lookahead, false)
  worker.altered_by = outcome and outcome.altered and slot.case.benchmark or nil
  return outcome, began
end

---Has the case run in the worker that fits it.
---@param slot Slot
---@param explain? ExplainRequest
---@return Outcome? outcome nil when the lane has to stop
function Lane:place(slot, explain)
  local need = self.workers:need_of(slot, explain ~= nil)
  while not self:must_stop() do
    local worker = self.workers:take(need, self:settings())
    local outcome, began = self:ask(worker, slot, explain)
    -- A worker that died before the case began may have been damaged by an earlier one.
    local counts = began or not worker.is_used
    local fits = outcome ~= nil and counts and self.workers:fits(slot, need, worker, outcome)
    self.workers:release(worker, outcome, fits)
    self.child = worker
    if fits or not outcome then return outcome end
  end
end

---A case is tried a second time if something killed its worker, or if the memory that it lacked may
---have been with the lane's other workers. One whose capture found its addresses taken is too.
---@param slot Slot
---@param explain? ExplainRequest in place of the timing
---@return Outcome? outcome nil when the lane has to stop
function Lane:attempt(slot, explain)
  while self.compilers:is_worth_waiting_for(self.lookahead, slot) and not self:must_stop() do
    coroutine.yield(POLL_S)
  end
  local outcome = self:place(slot, explain)
  if not outcome then return nil end
  local has_more_room = mishaps.lacked_memory(outcome) and self:retire_others()
  if has_more_room or mishaps.was_killed(outcome) then outcome = self:place(slot, explain) end
  for _ = 1, mishaps.MOST_LAYOUTS do
    if not (outcome and mishaps.lacked_addresses(outcome.record.message)) then break end
    self:retire()
    outcome = self:place(slot, explain)
  end
  if outcome then mishaps.mark(outcome) end
  return outcome
end

---@return boolean any
function Lane:retire_others()
  return self.workers:retire(function(worker) return worker ~= self.child end)
end

---Measures the slots one after the other, and all of them again if the job was suspended meanwhile:
---the pause may be in a time, or between the two sides of an A/B run.
---@param slots Slot[]
---@return Outcome[] outcomes fewer than the slots when the lane has to stop
function Lane:measure(slots)
  local outcomes
  for _ = 1, MOST_SUSPENDED_ATTEMPTS do
    local suspensions = clock.suspensions()
    outcomes = {}
    for i, slot in ipairs(slots) do
      self.display.current = slot.case.id
      outcomes[i] = self:attempt(slot)
      if not outcomes[i] then return clock.suspensions() == suspensions and outcomes or {} end
    end
    if clock.suspensions() == suspensions then return outcomes end
  end
  for _, outcome in ipairs(outcomes) do
    table.insert(outcome.record.warnings, SUSPENDED)
  end
  return outcomes
end

---Measures the slots' next round, and records it.
---@param slots Slot[] the sides of one case
---@param keep Keep
---@return boolean done false when the lane has to stop
function Lane:add_round(slots, keep)
  local outcomes = self:measure(slots)
  for i, outcome in ipairs(outcomes) do
    keep(slots[i], self.batch:record(slots[i], outcome), outcome)
    self.display:update(outcome.record.status)
  end
  return #outcomes == #slots
end

return lane
