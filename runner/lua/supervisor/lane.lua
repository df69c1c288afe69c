-- One device's share of a batch, and the worker that measures it. Whatever a case does, it costs
-- that case alone: a worker that crashes, overruns its time or loses its device is replaced.
local children = require "supervisor.children"
local clock = require "supervisor.clock"
local console = require "common.console"
local json = require "gpubench.json"
local limits = require "common.limits"
local process = require "gpubench.process"
local protocol = require "protocol"

local lane = {}

---@class Lane
---@field batch Batch
---@field device integer
---@field display Progress
---@field compilers Compilers
---@field errands Errands
---@field child? Child
---@field altered_by? PlannedBenchmark whose work the child still shows
local Lane = {}
Lane.__index = Lane

---A top level that loaded in time for the plan must not miss its limit for a worker's slow start.
local START_S = 2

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
    lanes[i] = setmetatable({
      batch = batch,
      device = device,
      display = display,
      compilers = compilers,
      errands = compilers:add_lane(),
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
    lanes[1].compilers:attend(links)
    lanes[1].display:update()
  end)
end

---Time in which a case's own limit rests, and another holds.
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
    self.display:waiting(self.device, message.body)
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
  local fields = {
    status = loss.status,
    message = case.benchmark.place .. ": " .. message,
    warnings = json.array(),
  }
  return { fields = json.encode(fields), status = loss.status, timed = false, fatal = true }
end

---Follows one case to its end. Loading the script, building and waiting for the card are not its
---time.
---@param child Child
---@param case PlannedCase
---@param more_s number beyond its limit
---@return Outcome? outcome nil when the lane has to stop
---@return boolean? began false when the worker was lost before the case's own code ran
function Lane:follow(child, case, more_s)
  local reads, devices, started = {}, {}, false
  local allowed = (self.batch.options.timeout or limits.TIMEOUT_S) + START_S
  local asked, waited, pause = clock.now(), 0, nil
  local deadline = asked + allowed
  while true do
    local message = child:receive(pause and pause.since + pause.allowed or deadline)
    local kind, body = message.kind, message.body
    if kind == "read" then
      reads[#reads + 1] = body
    elseif kind == "device" then
      devices[#devices + 1] = body
    elseif kind == "remark" then
      self.batch:remark(body)
    elseif kind == "compiling" then
      self.compilers:note_miss(self.errands, body)
    elseif kind == "hush" then
      child:send(protocol.hushed(self.compilers:hush(self.errands, true)))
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
      outcome.reads, outcome.devices = reads, devices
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
  return self.batch.halted or process.interruption() ~= nil
end

---Ends the worker, so that the next case gets a fresh one.
function Lane:retire()
  if self.child and not self.child:stop() and not process.interruption() then
    console.note "a worker process did not end cleanly, after its last case"
  end
  self.child = nil
end

---@param slot Slot
---@param explain? ExplainRequest in place of the timing
---@return Outcome? outcome nil when the lane has to stop
function Lane:attempt(slot, explain)
  if self:must_stop() then return nil end
  local case = slot.case
  -- A new worker costs half a second, so the cases of one benchmark do share an altered one.
  local is_altered = self.altered_by and self.altered_by ~= case.benchmark
  if is_altered and not explain then self:retire() end
  local reused = self.child ~= nil
  self.child = self.child or children.start(self:settings())
  local request = self.child:request_for(case, slot.variant)
  request.glance = slot.glance
  request.explain = explain
  self.child:send(protocol.measure(request))
  local more_s = explain and CALLS_TO_EXPLAIN * explain.call_s or 0
  local outcome, began = self:follow(self.child, case, more_s)
  self.compilers:hush(self.errands, false)
  self.altered_by = outcome and outcome.altered and case.benchmark or nil
  if not outcome or outcome.fatal then
    self.child:kill()
    self.child = nil
  end
  -- A worker that died before the case began may have been damaged by an earlier one.
  if outcome and reused and not began then return self:attempt(slot, explain) end
  return outcome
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
    local fields = json.decode(outcome.fields)
    table.insert(fields.warnings, SUSPENDED)
    outcome.fields = json.encode(fields)
  end
  return outcomes
end

return lane
