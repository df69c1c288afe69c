-- What a measurement depends on, as the journal records it, and which of a journal's entries still
-- stand: those whose script, files, options and device model are what they were.
local devices = require "supervisor.devices"
local files = require "gpubench.files"
local json = require "gpubench.json"
local resolver = require "bindings.sources.resolver"

local resume = {}

---@class Ledger
---@field batch Batch
---@field cpu string
---@field stamps table<PlannedScript, string>
---@field hashes table<string, string|false> of files as they are now, by script, variant and name
local Ledger = {}
Ledger.__index = Ledger

---@param work Batch
---@param machine { cpu: string? }
---@return Ledger
function resume.ledger(work, machine)
  local options, stamps = work.options, {}
  local settings = json.encode {
    seed = options.seed,
    precision = options.precision,
    min_time = options.min_time,
    max_time = options.max_time,
    once = options.once,
    trust = options.trust,
  }
  for _, script in ipairs(work.plan.scripts) do
    stamps[script] = files.hash(settings .. (script.file.source or ""))
  end
  return setmetatable(
    { batch = work, cpu = machine.cpu or "", stamps = stamps, hashes = {} },
    Ledger
  )
end

---Names are hashed wherever they are compared, since JSON cannot keep one that is not UTF-8.
---@param slot Slot
---@return string
local function key_of(slot)
  return files.hash(("%d %d "):format(slot.device, slot.variant) .. slot.case.id)
end

---@param slot Slot
---@param round integer
---@param outcome Outcome
---@return table entry
function Ledger:entry(slot, round, outcome)
  local models = {}
  for _, facts in ipairs(outcome.devices) do
    models[facts.backend] = facts.name
  end
  return {
    id = slot.case.id,
    key = key_of(slot),
    round = round,
    reads = json.array(outcome.reads),
    stamp = self.stamps[slot.case.benchmark.script],
    models = next(models) and models or { host = self.cpu },
    timeout_s = outcome.status == "timeout" and self.batch:timeout(slot.case) or nil,
  }
end

---@param slot Slot
---@param lookup Lookup
---@return boolean
function Ledger:file_is_unchanged(slot, lookup)
  local file, options = slot.case.benchmark.script.file, self.batch.options
  local key = table.concat({ file.path, slot.variant, resolver.key(lookup) }, "\0")
  if self.hashes[key] == nil then
    local finder = resolver.new {
      path = file.path,
      bundled = file.bundled,
      kernels = options.kernels[slot.variant],
      trust = options.trust,
    }
    self.hashes[key] = finder:hash_now(lookup) or false
  end
  return self.hashes[key] == (lookup.hash or false)
end

---@param slot Slot
---@param models table<string, string>
---@return table[]? facts of the devices, when each is still of that model
function Ledger:same_devices(slot, models)
  if models.host then return models.host == self.cpu and {} or nil end
  local used = {}
  for backend, name in pairs(models) do
    local before = #used
    for _, facts in ipairs(devices.all()) do
      local same = facts.index == slot.device and facts.backend == backend and facts.name == name
      used[#used + 1] = same and facts or nil
    end
    if #used == before then return nil end
  end
  return used
end

---A skipped case is tried again: it has no result, and what it lacked may be there now.
---@param slot Slot
---@param entry table
---@return Outcome? outcome nil when it has to be measured again
function Ledger:outcome(slot, entry)
  local fields = entry.fields
  if entry.stamp ~= self.stamps[slot.case.benchmark.script] or fields.status == "skipped" then
    return nil
  end
  if entry.timeout_s and entry.timeout_s ~= self.batch:timeout(slot.case) then return nil end
  for _, lookup in ipairs(entry.reads) do
    if not self:file_is_unchanged(slot, lookup) then return nil end
  end
  local used = self:same_devices(slot, entry.models)
  return used
    and {
      fields = json.encode(fields),
      status = fields.status,
      timed = fields.time ~= nil,
      reads = entry.reads,
      devices = used,
    }
end

---Puts what still stands into the batch.
---@param journal Journal
function Ledger:restore(journal)
  local slots = {}
  for _, slot in ipairs(self.batch.slots) do
    slots[key_of(slot)] = slot
  end
  journal:replay(function(entry)
    local slot = slots[entry.key]
    local whole = type(entry.reads) == "table"
      and type(entry.models) == "table"
      and entry.fields.status
    if whole and slot and entry.round == #slot + 1 and entry.round <= slot.last_round then
      local outcome = self:outcome(slot, entry)
      if outcome then self.batch:record(slot, entry.round, outcome) end
    end
  end)
end

return resume
