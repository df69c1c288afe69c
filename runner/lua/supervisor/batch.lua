-- What a run has to measure and what it has so far. A slot is one case on one device with one
-- --kernels folder; it is measured once in each round.
local console = require "common.console"
local estimates = require "results.estimates"
local inputs = require "supervisor.inputs"
local limits = require "common.limits"
local outputs = require "common.outputs"
local record = require "results.record"

local batch = {}

---@class Slot
---@field case PlannedCase
---@field device integer
---@field variant integer
---@field rough? RoughRequest
---@field loop? boolean each round times it in a loop too
---@field loops_once? boolean a loop that its first round chose by itself is not timed again
---@field max_time? number in place of --max-time
---@field has_host_time? boolean it was timed on the host's clock, or in a loop
---@field other? Slot the other side of an A/B run
---@field last_round integer --repeat; less once a round has failed, and more while it is settled
---@field ended? true a round has failed, or had nothing to time
---@field seconds? number what its latest round cost
---@field explanation? PackedRecord the keys that --explain adds
---@field sanitizing? RoundRecord the status and message that compute-sanitizer gave it
---@field reads? Lookup[] the files that its first round read
---@field is_one_process? boolean its rounds are the passes of a search's leader, in one process
---@field turns? Turns how it fared against its close rivals
---@field played? JournalEntry its record after the turns of an earlier run
---@field first_run? string the earlier run that measured its first round
---@field [integer] PackedRecord each round's record

---One round of one slot.
---@class Outcome: Measured
---@field reads Lookup[]
---@field devices ResultDevice[] those that it used
---@field code? HostCode[] what it loaded into its worker, in order
---@field unwelcome? HostCode what it wanted next, which that worker could not take
---@field signal? integer that ended its worker
---@field seconds number what it cost, without waiting for the card

---@class Batch
---@field plan Plan
---@field options Options
---@field indexes integer[] of the devices
---@field variants integer
---@field slots Slot[] by case, then device, then variant
---@field devices ResultDevice[] those that were used
---@field inputs Inputs
---@field remarked table<string, true> the keys of the remarks that were shown
---@field left integer measurements still to make
---@field done integer
---@field planned_s number what the rounds of --repeat have cost, on all devices together
---@field settling_s number and the rounds beyond those
---@field sanitizer? string the path of compute-sanitizer, under --sanitize
---@field was_finished? boolean it resumes a run that had finished, and has nothing to add to it
---@field halted? boolean the journal cannot be written, so measuring more would be wasted
local Batch = {}
Batch.__index = Batch

---@param plan Plan
---@param options Options
---@param indexes integer[]
---@return Batch
function batch.new(plan, options, indexes)
  if options.keep then outputs.make_folder(options.keep) end
  local slots, variants, rounds = {}, math.max(#options.kernels, 1), options["repeat"]
  for _, case in ipairs(plan.cases) do
    for _, device in ipairs(indexes) do
      local first = { case = case, device = device, variant = 1, last_round = rounds }
      slots[#slots + 1] = first
      if variants == 2 then
        first.other = { case = case, device = device, variant = 2, last_round = rounds }
        first.other.other = first
        slots[#slots + 1] = first.other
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
    inputs = inputs.new(options.kernels),
    remarked = {},
    left = #slots * rounds,
    done = 0,
    planned_s = 0,
    settling_s = 0,
  }, Batch)
end

---The sides of a case that have yet to be measured in a round. They take it in turns to go first,
---so that drift favours neither.
---@param first Slot of variant 1
---@param round integer
---@return Slot[]
function batch.sides(first, round)
  local swapped = first.other and round % 2 == 0
  local sides = {}
  for _, slot in ipairs(swapped and { first.other, first } or { first, first.other }) do
    if round <= slot.last_round and not slot[round] then sides[#sides + 1] = slot end
  end
  return sides
end

---Turns each benchmark's cases round.
---@param slots Slot[]
local function reverse_benchmarks(slots)
  local first = 1
  for last, slot in ipairs(slots) do
    local following = slots[last + 1]
    if not following or following.case.benchmark ~= slot.case.benchmark then
      for i = 0, (last - first + 1) // 2 - 1 do
        slots[first + i], slots[last - i] = slots[last - i], slots[first + i]
      end
      first = last + 1
    end
  end
end

---Every second round takes a benchmark's cases backwards, so that drift favours none of them.
---@param device integer
---@param round integer
---@return fun(): Slot[]? sides of the next case that this device has yet to measure
---@return Upcoming upcoming after the latest that those gave
function Batch:pending(device, round)
  local due, place = {}, 0
  for i = 1, #self.slots, self.variants do
    local first = self.slots[i]
    if first.device == device and batch.sides(first, round)[1] then due[#due + 1] = first end
  end
  if round % 2 == 0 then reverse_benchmarks(due) end
  local function next_sides()
    place = place + 1
    return due[place] and batch.sides(due[place], round)
  end
  local function upcoming(k)
    local first = due[place + 1 + (k - 1) // self.variants]
    return first and first.case, (k - 1) % self.variants + 1
  end
  return next_sides, upcoming
end

---How to take a slot's next measurement. Those that --repeat asked for by number are made in full.
---@param slot Slot
---@return boolean? is_brief
---@return Retiming?
function Batch:manner(slot)
  local options = self.options
  if slot.rough then return nil end
  local is_added = slot[1] and (options.adds_repeats or #slot >= options["repeat"])
  if not is_added then return options.adds_repeats end
  local first = record.unpack(slot[1])
  local is_steady = first.time and estimates.kind_of(first) == "device"
  local settled_s = is_steady and first.time.estimate_s or nil
  return true, { was_verified = first.verified, settled_s = settled_s }
end

---Adds a round to those that a slot has.
---@param slot Slot
function Batch:extend(slot)
  slot.last_round = slot.last_round + 1
  self.left = self.left + 1
end

---@param index integer
---@param backend string?
---@return ResultDevice? facts nil unless a case has used that device
function Batch:facts(index, backend)
  for _, facts in ipairs(self.devices) do
    if facts.index == index and facts.backend == backend then return facts end
  end
end

---@param slot Slot
---@param outcome Outcome of its next round
---@return integer round
function Batch:record(slot, outcome)
  local round = #slot + 1
  slot[round] = record.pack(outcome.record)
  slot.seconds = outcome.seconds
  if outcome.record.loop or outcome.record.clock == "host" then slot.has_host_time = true end
  self.done = self.done + 1
  self.left = self.left - 1
  if outcome.record.status ~= "ok" or not outcome.record.time then
    self.left = self.left - (slot.last_round - round)
    slot.last_round, slot.ended = round, true
  end
  local account = round > self.options["repeat"] and "settling_s" or "planned_s"
  self[account] = self[account] + outcome.seconds
  for _, facts in ipairs(outcome.devices) do
    if not self:facts(facts.index, facts.backend) then table.insert(self.devices, facts) end
  end
  self.inputs:add(slot, outcome.reads)
  return round
end

---@param remark Remark
function Batch:remark(remark)
  if not self.remarked[remark.key] then console.note("%s", remark.text) end
  self.remarked[remark.key] = true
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
