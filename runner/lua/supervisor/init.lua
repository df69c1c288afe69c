-- Hands a batch's cases to workers, one worker for each device and round. It runs no script code
-- and opens no device, so whatever a case does, it costs that case alone: a worker that crashes,
-- overruns its time or loses its device is replaced.
local children = require "supervisor.children"
local console = require "common.console"
local json = require "gpubench.json"
local limits = require "common.limits"
local process = require "gpubench.process"
local progress = require "supervisor.progress"

local supervisor = {}

---A top level that loaded in time for the plan must not miss its limit for a worker's slow start.
local START_S = 2

---@param case PlannedCase
---@param loss Loss
---@param allowed number seconds
---@return table reply in place of the worker's
local function reply_for_loss(case, loss, allowed)
  local message = loss.message
  if loss.status == "timeout" then
    message = ("timed out after %g s; 'timeout' or --timeout allows more"):format(allowed)
  end
  local fields = {
    status = loss.status,
    message = case.benchmark.place .. ": " .. message,
    warnings = json.array(),
  }
  return { fields = json.encode(fields), status = loss.status, timed = false, fatal = true }
end

---Follows one case to its end. Loading the script and waiting for the card are not its time.
---@param child Child
---@param batch Batch
---@param slot Slot
---@param display Progress
---@return Outcome? outcome nil when the run was interrupted
---@return boolean? started
local function follow(child, batch, slot, display)
  local reads, devices, started = {}, {}, false
  local allowed = (batch.options.timeout or limits.TIMEOUT_S) + START_S
  local deadline, left = process.now() + allowed, 0
  while true do
    local reply, loss = child:receive(deadline)
    if loss and loss.status == "interrupted" then return nil end
    reply = reply or reply_for_loss(slot.case, assert(loss), allowed)
    if reply.fields then
      reply.reads, reply.devices = reads, devices
      return reply, started or not loss
    elseif reply.started then
      started, allowed = true, batch:timeout(slot.case)
      deadline = process.now() + allowed
    elseif reply.waiting then
      left, deadline = deadline - process.now(), math.huge
      display:waiting(slot.device)
    elseif reply.waiting == false then
      deadline = process.now() + left
    end
    reads[#reads + 1], devices[#devices + 1] = reply.read, reply.device
  end
end

---One device's share of the work.
---@class Lane
---@field batch Batch
---@field device integer
---@field display Progress
---@field child? Child
---@field altered_by? table the benchmark whose work the child still shows

---@param child Child?
local function stop(child)
  if child and not child:stop() and not process.interruption() then
    console.note "a worker process did not end cleanly, after its last case"
  end
end

---@param lane Lane
---@param slot Slot
---@return Outcome? outcome nil when the run was interrupted
local function measure(lane, slot)
  -- A new worker costs half a second, so the cases of one benchmark do share an altered one.
  if lane.altered_by and lane.altered_by ~= slot.case.benchmark then
    lane.child = stop(lane.child)
  end
  local reused, case = lane.child ~= nil, slot.case
  local child = lane.child
    or children.start {
      job = "measurer",
      options = lane.batch.options,
      device = lane.device,
      erase_line = console.erase_line,
    }
  local script = case.benchmark.script
  child:send {
    file = child.script ~= script and script.file or nil,
    variant = slot.variant,
    id = case.id,
    benchmark = case.benchmark.name,
    params = case.params,
  }
  child.script, lane.child = script, child
  local outcome, started = follow(child, lane.batch, slot, lane.display)
  lane.altered_by = outcome and outcome.altered and case.benchmark or nil
  if not outcome or outcome.fatal then lane.child = child:kill() end
  -- A worker that died before the case began may have been damaged by an earlier one.
  if outcome and reused and not started then return measure(lane, slot) end
  return outcome
end

---@param lane Lane
---@param keep fun(slot: Slot, round: integer, outcome: Outcome)
local function run_lane(lane, keep)
  local batch = lane.batch
  for round = 1, batch.options["repeat"] do
    lane.child = stop(lane.child)
    for _, slot in ipairs(batch:pending(lane.device, round)) do
      lane.display.current = slot.case.id
      local outcome = not batch.halted and not process.interruption() and measure(lane, slot)
      if not outcome then return end
      batch:record(slot, round, outcome)
      keep(slot, round, outcome)
      lane.display:update(outcome.status)
    end
  end
  if lane.child then lane.child:dismiss() end
end

---Measures all that is pending, until that is done, a signal comes or the batch is halted.
---@param batch Batch
---@param keep fun(slot: Slot, round: integer, outcome: Outcome)
---@return function finish waits for the last workers, which are closing their devices meanwhile
function supervisor.run(batch, keep)
  local display <close> = progress.new(batch)
  local jobs, lanes = {}, {}
  for i, device in ipairs(batch.indexes) do
    lanes[i] = { batch = batch, device = device, display = display }
    jobs[i] = function()
      run_lane(lanes[i], keep)
    end
  end
  children.together(jobs, function()
    display:update()
  end)
  return function()
    for _, lane in ipairs(lanes) do
      stop(lane.child)
    end
  end
end

return supervisor
