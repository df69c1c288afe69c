-- The workers of one lane. A worker's first case decides which Python modules and libraries it
-- has, and a later case counts there only if it loads just those, in the same order. So each case
-- is measured in a process that holds what the case would load alone.
--
-- Only running a case shows what it loads. It starts in the worker that fitted a similar case, or
-- else in the worker without host code, and moves on until a worker fits.
local append = require "common.append"
local children = require "supervisor.children"
local console = require "common.console"
local grouped = require "common.grouped"
local process = require "gpubench.process"
local templates = require "supervisor.templates"
local text = require "common.text"

local workers = {}

---@class Worker: Child
---@field code? string[] the keys of its host code; nil for a new one that may take any
---@field has_python boolean
---@field is_used? boolean
---@field explained? integer how many cases it was given to explain; it keeps its turn on the card
---@field altered_by? PlannedBenchmark whose case changed what later work costs in this worker

---What is known of the host code of a case that is looking for its worker.
---@class Need
---@field code HostCode[]
---@field kind "guess"|"start"|"all" of what it loads: a guess, only the start of it, or all
---@field tried table<Worker, true>
---@field likeness string shared by the cases that probably load the same code

---@class Workers
---@field idle Worker[] the least recently used first
---@field most integer
---@field templates Templates
---@field guesses table<PlannedBenchmark, table<string, HostCode[]>>
---@field script? PlannedScript of the latest case
local Workers = {}
Workers.__index = Workers

---Each holds a context on the card, and its modules' globals.
local MOST_PER_SIDE = 4

---@param batch Batch
---@param display Progress
---@return Workers
function workers.new(batch, display)
  local self = { idle = {}, most = MOST_PER_SIDE * batch.variants, guesses = {} }
  self.templates = templates.new(batch.options, display)
  return setmetatable(self, Workers)
end

---Cases that differ only in numbers nearly always load the same code.
---@param slot Slot
---@return string
local function likeness(slot)
  local parts, params = { slot.variant }, slot.case.params
  for _, name in ipairs(text.sorted_keys(params)) do
    parts[#parts + 1] = not math.type(params[name]) and tostring(params[name]) or nil
  end
  return table.concat(parts, "\0")
end

---@param code HostCode[]
---@return string[]? packages of its first Python module, if it has one
local function packages_of(code)
  for _, each in ipairs(code) do
    if each.packages then return each.packages end
  end
end

---@param code HostCode[]
---@return string[]
function workers.keys_of(code)
  local keys = {}
  for i, each in ipairs(code) do
    keys[i] = each.key
  end
  return keys
end

---@param worker Worker
---@param need Need
---@return boolean
local function may_fit(worker, need)
  for i, each in ipairs(need.code) do
    if worker.code[i] ~= each.key then return false end
  end
  return not need.tried[worker] and (need.kind == "start" or #worker.code == #need.code)
end

---@param list Worker[]
local function stop_all(list)
  for _, worker in ipairs(list) do
    worker:dismiss()
  end
  for _, worker in ipairs(list) do
    if not worker:stop() and not process.interruption() then
      console.note "a worker process did not end cleanly, after its last case"
    end
  end
end

---Ends idle workers.
---@param is_chosen? fun(worker: Worker, place: integer): any all of them, by default
---@return boolean any
function Workers:retire(is_chosen)
  local chosen, others = {}, {}
  for i, worker in ipairs(self.idle) do
    table.insert((not is_chosen or is_chosen(worker, i)) and chosen or others, worker)
  end
  self.idle = others
  stop_all(chosen)
  return chosen[1] ~= nil
end

---The slots, with those that probably need the same worker together.
---@param slots Slot[]
---@return Slot[]
function Workers:grouped(slots)
  local function code_of(slot)
    local guess = (self.guesses[slot.case.benchmark] or {})[likeness(slot)]
    return table.concat(workers.keys_of(guess or {}), "\0")
  end
  local all = {}
  for _, group in ipairs(grouped(slots, code_of)) do
    append(all, group)
  end
  return all
end

---The first guess at which worker a case needs.
---@param slot Slot
---@param takes_altered boolean the case is not timed, so an altered worker will do
---@return Need
function Workers:need_of(slot, takes_altered)
  local benchmark = slot.case.benchmark
  local is_new_script = self.script ~= benchmark.script
  self.script = benchmark.script
  self:retire(function(worker)
    -- A new worker costs half a second, so the cases of one benchmark do share an altered one.
    local is_altered = worker.altered_by and worker.altered_by ~= benchmark
    return is_altered and not takes_altered or is_new_script and worker.code[1]
  end)
  self.guesses[benchmark] = self.guesses[benchmark] or {}
  local like = likeness(slot)
  return { code = self.guesses[benchmark][like] or {}, kind = "guess", tried = {}, likeness = like }
end

---@param need Need
---@param settings WorkerSettings
---@return Worker
function Workers:start(need, settings)
  self:retire(function(_, place) return place <= #self.idle - self.most + 1 end)
  local packages = packages_of(need.code)
  settings.has_python = packages ~= nil
  local worker = packages and self.templates:start(packages, settings) or children.start(settings)
  ---@cast worker Worker
  worker.has_python = settings.has_python
  -- The packages were chosen for the guess, and may be wrong for any other code.
  worker.code = need.kind == "guess" and packages and workers.keys_of(need.code) or nil
  return worker
end

---@param need Need
---@param settings WorkerSettings for a new one
---@return Worker
function Workers:take(need, settings)
  local best
  for i, worker in ipairs(self.idle) do
    if may_fit(worker, need) and (not best or #worker.code < #self.idle[best].code) then
      best = i
    end
  end
  local worker = best and table.remove(self.idle, best) or self:start(need, settings)
  need.tried[worker] = true
  self:retire(function(other) return other.explained end)
  return worker
end

---Whether the case ran in the right worker. If not, `need` is updated with what the case loaded.
---@param slot Slot
---@param need Need
---@param worker Worker
---@param outcome Outcome
---@return boolean
function Workers:fits(slot, need, worker, outcome)
  local code = assert(outcome.code)
  if outcome.unwelcome then
    need.code, need.kind = table.move(code, 1, #code, 1, {}), "start"
    table.insert(need.code, outcome.unwelcome)
    return false
  elseif worker.code and #code < #worker.code then
    need.code, need.kind = code, "all"
    return false
  end
  self.guesses[slot.case.benchmark][need.likeness] = code
  return true
end

---Takes a worker back after a case, and keeps it if another case can use it.
---@param worker Worker
---@param outcome Outcome? nil when the lane has to stop
---@param fitted boolean
function Workers:release(worker, outcome, fitted)
  if not outcome or outcome.fatal then return worker:kill() end
  if not worker.is_used then
    local is_whole = fitted or not outcome.code[1]
    local is_of_its_kind = worker.has_python == (packages_of(outcome.code) ~= nil)
    worker.code = is_whole and is_of_its_kind and workers.keys_of(outcome.code) or nil
  end
  if outcome.is_spent or not worker.code then return stop_all { worker } end
  worker.is_used = true
  table.insert(self.idle, worker)
end

return workers
