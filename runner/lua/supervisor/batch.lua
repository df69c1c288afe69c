-- What a run has to measure and what it has so far. A slot is one case on one device with one
-- --kernels folder; it is measured once in each round of --repeat.
local limits = require "common.limits"

local batch = {}

---@class Slot
---@field case PlannedCase
---@field device integer
---@field variant integer
---@field last_round integer earlier than --repeat once a round has failed, or had nothing to time
---@field inputs? string the hashes of the files that its last round read
---@field mixed? true its rounds read different files
---@field [integer] string each round's fields of the record, as JSON: far smaller than as tables

---One round of one slot.
---@class Outcome
---@field fields string
---@field status string
---@field timed boolean
---@field reads Lookup[]
---@field devices table[] the facts of those that it used
---@field fatal? boolean the worker cannot go on
---@field altered? boolean work no longer costs in that worker what it would in a new one

---@class Batch
---@field plan Plan
---@field options Options
---@field indexes integer[] of the devices
---@field variants integer
---@field slots Slot[] by case, then device, then variant
---@field devices table[] the facts of those that were used
---@field left integer measurements still to make
---@field done integer
---@field compared boolean some case has read a file from a --kernels folder
---@field halted? boolean the journal cannot be written, so measuring more would be wasted
local Batch = {}
Batch.__index = Batch

---@param plan Plan
---@param options Options
---@param indexes integer[]
---@return Batch
function batch.new(plan, options, indexes)
  local slots, variants = {}, math.max(#options.kernels, 1)
  for _, case in ipairs(plan.cases) do
    for _, device in ipairs(indexes) do
      for variant = 1, variants do
        slots[#slots + 1] =
          { case = case, device = device, variant = variant, last_round = options["repeat"] }
      end
    end
  end
  return setmetatable({
    plan = plan,
    options = options,
    indexes = indexes,
    variants = variants,
    slots = slots,
    devices = {},
    left = #slots * options["repeat"],
    done = 0,
    compared = false,
  }, Batch)
end

---The slots that a device has yet to measure in a round. The variants of a case are neighbours, and
---take it in turns to go first, so that drift favours neither.
---@param device integer
---@param round integer
---@return Slot[]
function Batch:pending(device, round)
  local slots, pending = self.slots, {}
  for i = 1, #slots do
    local slot = slots[i]
    if self.variants == 2 and round % 2 == 0 then
      slot = slots[slot.variant == 1 and i + 1 or i - 1]
    end
    if slot.device == device and round <= slot.last_round and not slot[round] then
      pending[#pending + 1] = slot
    end
  end
  return pending
end

---@param index integer
---@param backend string?
---@return table? facts nil unless a case has used that device
function Batch:facts(index, backend)
  for _, facts in ipairs(self.devices) do
    if facts.index == index and facts.backend == backend then return facts end
  end
end

---Rounds come in order.
---@param slot Slot
---@param round integer
---@param outcome Outcome
function Batch:record(slot, round, outcome)
  slot[round], self.left, self.done = outcome.fields, self.left - 1, self.done + 1
  if outcome.status ~= "ok" or not outcome.timed then
    self.left, slot.last_round = self.left - (slot.last_round - round), round
  end
  for _, facts in ipairs(outcome.devices) do
    if not self:facts(facts.index, facts.backend) then table.insert(self.devices, facts) end
  end
  local hashes = {}
  for i, lookup in ipairs(outcome.reads) do
    hashes[i], self.compared = lookup.hash or "", self.compared or lookup.role == "option"
  end
  if self.options["repeat"] > 1 then
    table.sort(hashes)
    local inputs = table.concat(hashes)
    slot.inputs, slot.mixed = inputs, slot.mixed or (slot.inputs or inputs) ~= inputs or nil
  end
end

---Seconds allowed for one case. The default makes room for the measuring time that was asked for.
---@param case PlannedCase
---@return number
function Batch:timeout(case)
  return self.options.timeout
    or case.benchmark.timeout
    or math.max(limits.TIMEOUT_S, 2 * self.options.max_time)
end

return batch
