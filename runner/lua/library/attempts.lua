-- Runs one of the caller's functions as a case, in a turn on the card, and puts what went wrong in
-- the caller's terms.
local LiveCase = require "library.live_case"
local append = require "common.append"
local arguments = require "library.arguments"
local case = require "worker.case"
local profiler = require "gpubench.profiler"
local python = require "gpubench.python"
local turns = require "worker.turns"

local attempts = {}

require("bindings.python.embed").is_callers = true

---What came of a case.
---@class LiveOutcome
---@field record RoundRecord
---@field explanation? Explanation
---@field device? ResultDevice
---@field refusal? string as in a LibraryAnswer, unless the case passed or its result was wrong
---@field is_wrong? boolean
---@field has_new_data? boolean

local REFERENCE = {}

local NO_INPUTS = "it has no array among its args, so it had no new data and a remembered answer \z
  would pass; pass the arrays that it reads in args"
local NEEDS_ORDER = "it differs from its reference once the elements of its arguments are moved, \z
  and agrees when they are only halved; if the data needs its structure, give a refill"
local SETS_PRECISION = "a call changes the precision of f32 (%s) for whatever runs after it; set \z
  that inside the function, and put it back before it returns"
local CHANGES = "the calls change %s, and so do not all start alike; list it in outputs"

---The runner's messages speak of a script and of flags. Where a script's would name two lines, both
---are here the function's place.
local REWORDED = {
  ["%(if the code is right, the script derives.-%)"] = "(if the code is right, it uses something \z
    that was derived from an argument beforehand; give a refill that renews both)",
  ["an input must stay as it is"] = "if that is meant, list it in outputs",
  ["run calls foreign code, which gave"] = "the function gave",
  ['set clock = "host"'] = 'give bench clock="host"',
  ['bind it with returns = "'] = 'give bench returns="',
  ["%-%-max%-time or %-%-repeat"] = "max_time",
  ["%-%-max%-time may"] = "max_time may",
  ["^([^\n]-: )(.*)"] = function(place, rest)
    return rest:sub(1, #place) == place and rest or nil
  end,
  ["run does not write it"] = "the function does not write it",
}

---@param text string?
---@param names table<string, string>
---@return string?
local function reworded(text, names)
  if not text then return nil end
  for pattern, words in pairs(REWORDED) do
    text = text:gsub(pattern, words)
  end
  return (text:gsub("%a+puts%[%d+%]", names))
end

---@param record RoundRecord
---@param names table<string, string>
local function reword(record, names)
  record.message = reworded(record.message, names)
  record.unverified = reworded(record.unverified, names)
  for i, warning in ipairs(record.warnings) do
    record.warnings[i] = reworded(warning, names)
  end
end

---@param record RoundRecord
---@param reason string
---@return boolean? was_verified
local function doubt(record, reason)
  if not record.verified then return nil end
  record.verified, record.verified_calls, record.unverified = nil, nil, reason
  return true
end

---@param request MeasureRequest
---@param outcome LiveOutcome gains the device
---@param warnings string[]
local function use_card(request, outcome, warnings)
  local function on_wait(holder)
    python.request("note", ("waiting for the card, which %s is using"):format(holder))
  end
  local function on_device(facts)
    outcome.device = facts
    if request.has_turn or not facts.uuid then return end
    warnings[#warnings + 1] = turns.take(facts, on_wait, function() end, function()
      python.request "handle_signals"
    end)
  end
  case.configure { device = math.max(request.card, 0), on_device = on_device }
end

---@param live LiveCase
---@param rival Rival
---@return CaseOptions
local function options_for(live, rival)
  local request = live.request
  local reference = request.reference == rival.key and { is_self = true }
    or { params = REFERENCE, name = "the reference", tolerance = request.tolerance }
  return {
    id = rival.place,
    place = rival.place,
    axis = {},
    seed = request.seed,
    precision = request.precision,
    min_time = request.min_time,
    max_time = request.max_time,
    loop = request.loop or nil,
    energy = request.energy,
    reference = request.reference and reference,
    pause_compilers = function() return false end,
    companions = turns.companions,
  }
end

---@param live LiveCase
---@param attempt Attempt
---@param outcome LiveOutcome
---@param warnings string[]
local function look_and_restore(live, attempt, outcome, warnings)
  outcome.is_wrong = attempt.verifying and attempt.verifying.verifier:verdict().was_wrong
  for _, input in ipairs(not attempt.reference and live.arguments.inputs or {}) do
    if arguments.has_changed(input) then table.insert(warnings, CHANGES:format(input.name)) end
  end
  live.arguments:restore()
end

---@param live LiveCase
---@param outcome LiveOutcome
---@param has_raised boolean
---@return string?
local function refusal_of(live, outcome, has_raised)
  local status = outcome.record.status
  if status == "crashed" then return "crashed" end
  -- Data that gpubench made up may be data that the code rightly refuses.
  local is_excused = live.has_new_data and not live.request.has_refill
  if has_raised and not is_excused then return "raised" end
  if status == "ok" then return nil end
  if live.misuse then return "usage" end
  if status == "skipped" then return "unavailable" end
  return not (outcome.is_wrong or live.is_at_fault or has_raised) and "failed" or nil
end

---@param live LiveCase
---@param rival Rival
---@param more? table further CaseOptions
---@return LiveOutcome
local function run(live, rival, more)
  local outcome, warnings, options = {}, {}, options_for(live, rival)
  for key, value in pairs(more or {}) do
    options[key] = value
  end
  function options.before_release(attempt)
    -- It fails only once the device is lost, which the case reports.
    pcall(look_and_restore, live, attempt, outcome, warnings)
  end
  local function setup(params)
    return params == REFERENCE and live:setup_reference() or live:setup()
  end
  local precisions = python.request "begin_case"
  use_card(live.request, outcome, warnings)
  local benchmark = { setup = setup } ---@type any
  local record, _, explanation = case.run(benchmark, {}, options)
  if options.explain then profiler.release_counters() end
  turns.release()
  local ending = python.request "end_case"
  append(record.warnings, warnings)
  record.versions = ending.versions
  record.fp32_precision = next(ending.fp32_precision) and ending.fp32_precision
  for name, before in pairs(precisions) do
    local is_changed = ending.fp32_precision[name] ~= before
    if is_changed and not doubt(record, SETS_PRECISION:format(name)) then
      table.insert(record.warnings, SETS_PRECISION:format(name))
    end
  end
  if not live.inputs[1] then doubt(record, NO_INPUTS) end
  reword(record, live.names)
  outcome.record, outcome.explanation, outcome.has_new_data = record, explanation, live.has_new_data
  outcome.refusal = refusal_of(live, outcome, ending.has_raised)
  return outcome
end

---Code for sorted, symmetric or triangular data may rightly fail once the elements are moved. It is
---tried again on data that keeps its structure, and is then not wrong, but not verified either.
---@param request MeasureRequest
---@param rival Rival
---@param surveys table<string, Survey>
---@param more? table further CaseOptions
---@return LiveOutcome
function attempts.measure(request, rival, surveys, more)
  local outcome = run(LiveCase.new(request, rival.key, surveys), rival, more)
  local is_in_doubt = outcome.has_new_data and not (request.has_refill or outcome.refusal)
  if outcome.record.status == "ok" or not is_in_doubt then return outcome end
  local live = LiveCase.new(request, rival.key, surveys)
  live.keeps_order = true
  local again = run(live, rival, more)
  if again.record.status ~= "ok" then return again.refusal and again or outcome end
  doubt(again.record, NEEDS_ORDER)
  return again
end

return attempts
