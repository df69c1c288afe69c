-- Pairs the cases of two runs, gives each pair a verdict, and decides whether the gate passes.
local differences = require "compare.differences"
local json = require "gpubench.json"
local key_of = require("results").key
local verdict = require "compare.verdict"

local compare = {}

---@class CompareOptions
---@field threshold? number a fraction; 2% by default
---@field noise? number between processes, in place of what is usual
---@field strict? boolean
---@field allow_missing? boolean
---@field keep? fun(id: string): boolean
---@field names? string[] what to call the two sides

---@class ComparedCase
---@field id string
---@field device? integer
---@field variant? integer
---@field verdict string one of compare.VERDICTS
---@field fails? boolean whether it fails the gate
---@field base_status? string
---@field new_status? string
---@field base_s? number
---@field new_s? number
---@field ratio? number the new time over the base's
---@field ci95? number[]
---@field message? string
---@field notes? string[]

---@class Comparison
---@field format string
---@field version integer
---@field base { name: string, machine?: table, devices: ResultDevice[] }
---@field new { name: string, machine?: table, devices: ResultDevice[] }
---@field threshold number
---@field differences string[]
---@field cases ComparedCase[] worst first
---@field counts table<string, integer> by verdict
---@field geomean? number of the ratios
---@field exit_status integer

---Worst first.
compare.VERDICTS = {
  "failed",
  "skipped",
  "missing",
  "slower",
  "unsure",
  "faster",
  "same",
  "fixed",
  "added",
  "untimed",
}

local NONE = {}

local function select_cases(cases, wanted)
  local chosen = {}
  for _, case in ipairs(cases) do
    if wanted(case) then chosen[#chosen + 1] = case end
  end
  return chosen
end

local function id_of(case)
  return case.id
end

local function ids_are_unique(cases)
  local seen = {}
  for _, case in ipairs(cases) do
    if seen[case.id] then return false end
    seen[case.id] = true
  end
  return true
end

---A pair lacks a side where only one run has the case.
local function pair_up(base, new, key)
  local paired, by_key = {}, {}
  for i, case in ipairs(base) do
    paired[i] = { base = case }
    by_key[key(case)] = paired[i]
  end
  for _, case in ipairs(new) do
    local pair = by_key[key(case)]
    if pair then
      pair.new = case
    else
      paired[#paired + 1] = { new = case }
    end
  end
  return paired
end

local function is_timed(pair)
  return pair.base and pair.new and pair.base.time and pair.new.time
end

---The verdict on a pair that does not have two times.
---@return string verdict
---@return string? message
local function outcome(base, new)
  if not base then return "added", new.message end
  if base.status ~= "ok" then
    return new and new.status == "ok" and "fixed" or "untimed", (new or base).message
  end
  if not new then return "missing", "the new run does not have this case" end
  if new.status == "skipped" then return "skipped", new.message end
  if new.status ~= "ok" then return "failed", new.message end
  if base.time then return "missing", "the new run has no time for this case" end
  return "untimed"
end

local function contains(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then return true end
  end
  return false
end

local function notes_on(pair, doubt)
  local before, after = pair.base.warnings or NONE, pair.new.warnings or NONE
  if not (doubt or pair.differences or before[1] or after[1]) then return nil end
  local notes = { table.unpack(pair.differences or NONE) }
  notes[#notes + 1] = doubt
  for _, warning in ipairs(before) do
    notes[#notes + 1] = contains(after, warning) and warning or "base: " .. warning
  end
  for _, warning in ipairs(after) do
    notes[#notes + 1] = not contains(before, warning) and "new: " .. warning or nil
  end
  return notes
end

---@return ComparedCase
local function row_of(pair, judge)
  local base, new, either = pair.base or NONE, pair.new or NONE, pair.new or pair.base
  local row = {
    id = either.id,
    device = (pair.base or new).device,
    variant = base.variant == new.variant and new.variant or nil,
    base_status = base.status,
    new_status = new.status,
    base_s = (base.time or NONE).estimate_s,
    new_s = (new.time or NONE).estimate_s,
  }
  if is_timed(pair) then
    pair.differences = differences.of_case(pair)
    row.notes = notes_on(pair, judge(pair, row))
  else
    row.verdict, row.message = outcome(pair.base, pair.new)
  end
  return row
end

---By verdict; within one, the largest ratio first, and else in the order of the runs.
local function worst_first(rows)
  local groups, ratios, sorted = {}, {}, json.array()
  for i, row in ipairs(rows) do
    groups[row.verdict], ratios[i] = groups[row.verdict] or {}, row.ratio or 1
    table.insert(groups[row.verdict], i)
  end
  for _, name in ipairs(compare.VERDICTS) do
    local places = groups[name] or {}
    table.sort(places, function(a, b)
      if ratios[a] ~= ratios[b] then return ratios[a] > ratios[b] end
      return a < b
    end)
    for _, place in ipairs(places) do
      sorted[#sorted + 1] = rows[place]
    end
  end
  return sorted
end

local function side(name, results)
  local devices = json.array { table.unpack(results.devices or NONE) }
  return { name = name, machine = results.machine, devices = devices }
end

---@param options CompareOptions
---@return Comparison
local function build(base, new, paired, options)
  local threshold, timed = options.threshold or 0.02, select_cases(paired, is_timed)
  local judge = verdict.judge(timed, threshold, options.noise)
  local failing = { failed = true, skipped = true, slower = true }
  failing.missing, failing.unsure = not options.allow_missing or nil, options.strict or nil
  local rows, counts, log_sum, exit_status = {}, {}, 0, 0
  for i, pair in ipairs(paired) do
    local row = row_of(pair, judge)
    rows[i], row.fails = row, failing[row.verdict]
    counts[row.verdict] = (counts[row.verdict] or 0) + 1
    log_sum, exit_status = log_sum + math.log(row.ratio or 1), row.fails and 1 or exit_status
  end
  local names = options.names or { "base", "new" }
  return {
    format = "gpubench-comparison",
    version = 1,
    base = side(names[1], base),
    new = side(names[2], new),
    threshold = threshold,
    differences = json.array(differences.of_runs(base, new, timed)),
    cases = worst_first(rows),
    counts = counts,
    geomean = #timed > 0 and math.exp(log_sum / #timed) or nil,
    exit_status = exit_status,
  }
end

---Why a comparison would say nothing. A gate must not pass on that.
---@param comparison Comparison
---@return string?
function compare.emptiness(comparison)
  local shared = false
  for _, row in ipairs(comparison.cases) do
    if row.base_status and row.new_status then
      if row.base_status == "ok" or row.new_status == "ok" then return nil end
      shared = true
    end
  end
  return shared and "have no case in common that is ok in either" or "have no case in common"
end

---@param base Results
---@param new Results
---@param options? CompareOptions
---@return Comparison
function compare.runs(base, new, options)
  options = options or {}
  local function kept(case)
    return not options.keep or options.keep(case.id)
  end
  local before, after = select_cases(base.cases, kept), select_cases(new.cases, kept)
  -- Where each run measured a case on one card only, that card's index does not matter.
  local key = ids_are_unique(before) and ids_are_unique(after) and id_of or key_of
  return build(base, new, pair_up(before, after, key), options)
end

---Compares the second --kernels folder of an A/B run with the first.
---@param results Results
---@param options? CompareOptions
---@return Comparison
function compare.variants(results, options)
  local settings, folders = {}, (results.options or NONE).kernels
  for name, value in pairs(options or NONE) do
    settings[name] = value
  end
  settings.threshold = settings.threshold or (results.options or NONE).threshold
  local named = type(folders) == "table"
    and type(folders[1]) == "string"
    and type(folders[2]) == "string"
  settings.names = named and folders or { "kernels 1", "kernels 2" }
  local function cases_of(variant)
    return select_cases(results.cases, function(case)
      return case.variant == variant and (not settings.keep or settings.keep(case.id))
    end)
  end
  local function key(case)
    return (case.device or 0) .. " " .. case.id
  end
  return build(results, results, pair_up(cases_of(1), cases_of(2), key), settings)
end

return compare
