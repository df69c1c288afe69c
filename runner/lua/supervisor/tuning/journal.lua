-- A search's use of the journal. Its entries also say which case of which problem they are, since
-- no plan lists them, and whether they are a glance or a pass of the leaders.
local files = require "gpubench.files"
local mishaps = require "supervisor.mishaps"
local resume = require "supervisor.resume"

local diary = {}

---@class SearchEntry: JournalEntry
---@field search { problem: string, params: Params, device: integer, pass: integer? }

---@class Diary
---@field ledger Ledger
---@field entries table<string, SearchEntry[]> from an earlier run, by problem
local Diary = {}
Diary.__index = Diary

---@param entry JournalEntry
local function is_of_search(entry)
  local search = (entry --[[@as SearchEntry]]).search
  return type(search) == "table"
    and type(search.problem) == "string"
    and type(search.params) == "table"
    and type(entry.id) == "string"
    and resume.is_whole(entry)
end

---@param ledger Ledger
---@return Diary
function diary.new(ledger)
  local entries = {}
  if ledger.batch.options.resume then
    ledger.journal:replay(function(entry)
      if not is_of_search(entry) then return end
      local key = (entry --[[@as SearchEntry]]).search.problem
      entries[key] = entries[key] or {}
      table.insert(entries[key], entry)
    end)
  end
  return setmetatable({ ledger = ledger, entries = entries }, Diary)
end

---@param problem Problem
---@param slot Slot
---@param outcome Outcome of its latest round
function Diary:write(problem, slot, outcome)
  self.ledger:write(slot, #slot, outcome, {
    problem = files.hash(problem.case.id),
    params = slot.case.params,
    device = slot.device,
    pass = not slot.rough and #slot or nil,
  })
end

---What an earlier run measured of one case.
---@class Memory
---@field slot Slot
---@field rough? Outcome nil for a case that is tried again: it was skipped, or met a mishap
---@field passes Outcome[] its latest series
---@field seconds number|false|nil as the search is to know it

---@param problem Problem
---@param entry SearchEntry
---@return Slot
local function slot_of(problem, entry)
  local case = { id = entry.id, params = entry.search.params, benchmark = problem.case.benchmark }
  local device = problem.batch.indexes[1]
  for _, index in ipairs(problem.batch.indexes) do
    device = index == entry.search.device and index or device
  end
  return { case = case, device = device, variant = 1, last_round = 1 }
end

---A case that failed in a pass has failed, however good its glance was.
---@param problem Problem
---@return Memory[] memories that still stand, in the order tried
function Diary:recall(problem)
  local memories, by_id = {}, {}
  for _, entry in ipairs(self.entries[files.hash(problem.case.id)] or {}) do
    local slot, pass, memory = slot_of(problem, entry), entry.search.pass, by_id[entry.id]
    local outcome = self.ledger:outcome(slot, entry)
    local is_due_again = entry.fields.status == "skipped" or mishaps.is_marked(entry)
    if not pass and not memory and (outcome or is_due_again) then
      memory = { slot = slot, passes = {} }
      memories[#memories + 1], by_id[entry.id] = memory, memory
    end
    if outcome and memory and (not pass or not outcome.record.time) then
      memory.slot, memory.rough = slot, outcome
      memory.seconds = outcome.record.time ~= nil and outcome.record.time.estimate_s
    elseif outcome and memory then
      memory.passes = pass == 1 and {} or memory.passes
      table.insert(memory.passes, outcome)
    end
  end
  return memories
end

return diary
