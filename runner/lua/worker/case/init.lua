-- Runs one case in this process: setup, first call, check, measurement, and the release of all that
-- it acquired.
local bindings = require "gpubench.bindings"
local findings = require "worker.case.findings"
local json = require "gpubench.json"
local key_line = require "worker.key_line"
local protect = require "worker.protect"
local rates = require "results.rates"
local setup_result = require "worker.case.setup_result"
local trial = require "gpubench.trial"

local case = {}

---@class CaseOptions
---@field id string
---@field seed integer
---@field precision number
---@field min_time number
---@field max_time number
---@field once? boolean
---@field companions? fun(): integer how many other gpubench workers have this card open
---@field source? string the text of the file that defines setup, to point at a key's own line

local dry = false
---@type table<string, table> by back end
local facts_of = {}

---@param settings { device: integer?, dry: string?, on_device: fun(facts: table)? }
function case.configure(settings)
  dry = settings.dry ~= nil
  bindings.configure(settings.device or 0, function(facts)
    facts_of[facts.backend] = facts
    if settings.on_device then settings.on_device(facts) end
  end, settings.dry)
end

---@param reason any
local function skip(reason)
  error(protect.SKIP .. tostring(reason or "no reason given"):gsub("^.-" .. protect.SKIP, ""), 0)
end

---The bindings, as globals for one script.
---@param resolver table
---@return table
function case.globals(resolver)
  local globals = bindings.globals(resolver)
  globals.skip = skip
  globals.host.load = function(file, type)
    local buffer, shape = require "bindings.sources.load"(resolver, file, type)
    return buffer, shape
  end
  -- A dry device computes nothing, so there is nothing to expect of it.
  if dry then globals.expect = function() end end
  return globals
end

---Someone who writes `return got == wanted` must not be told that the case was checked.
---@param check function?
---@return function?
local function strict(check)
  return not dry and check and function()
    if check() == false then error(protect.place(check) .. ": check returned false", 0) end
  end or nil
end

---@param record table
---@param result SetupResult
---@param options CaseOptions
---@param place string
local function try(record, result, options, place)
  local clock, per = result.clock or "gpu", result.per or 1
  local timed = not dry and not options.once
  record.clock, record.noise = clock, result.noise
  record.cache = clock == "gpu" and (result.cache or "cold") or nil
  record.work = { bytes = result.bytes, flops = result.flops, items = result.items, per = per }
  local outcome = trial.run({
    run = result.run,
    reset = result.reset,
    check = result.check,
    clock = clock,
    cold = record.cache == "cold",
    timed = timed,
    range = options.once and options.id or nil,
    precision = options.precision,
    min_time = options.min_time,
    max_time = options.max_time,
    seed = math.random(0),
  }, protect.handler(place))
  local crosses_bus = result.crosses_bus
  if crosses_bus == nil then crosses_bus = outcome.uses_device and outcome.uses_host_memory end
  record.backend, record.crosses_bus = outcome.backend, crosses_bus or nil
  if not timed then return end
  record.time = findings.time(outcome, per, clock)
  local sensors = outcome.telemetry or {}
  -- Those wait for their turn, and leave the card alone meanwhile.
  if options.companions and (sensors.other_processes or 0) > 0 then
    sensors.other_processes = sensors.other_processes - options.companions()
  end
  record.warnings = findings.warnings(outcome, clock, options.precision)
  rates.derive(record, facts_of[outcome.backend], outcome.uses_device and not crosses_bus)
  if outcome.telemetry and next(outcome.telemetry) then
    record.telemetry = outcome.telemetry
    record.telemetry.other_processes = nil
  end
end

---@param record table
---@param setup function
---@param params table
---@param options CaseOptions
local function perform(record, setup, params, options)
  local result, key, problem = setup_result.read(setup(params))
  if not result then
    local info = debug.getinfo(setup, "S")
    local line = key_line(options.source, key, info.linedefined, info.lastlinedefined)
    error(("%s:%d: %s"):format(info.source:sub(2), line, problem), 0)
  end
  result.check = strict(result.check)
  local metrics = result.metrics
  -- Read now to find a mistake early, and again at the end, as run or check may add to it.
  if type(metrics) == "table" then setup_result.metrics(metrics) end
  if result.run then
    try(record, result, options, protect.place(setup))
  elseif result.check then
    result.check()
  end
  record.checked = result.check ~= nil
  if dry then return end
  if type(metrics) == "table" then
    record.metrics = setup_result.metrics(metrics)
  elseif metrics and (record.time or not result.run) then
    record.metrics = setup_result.metrics(metrics(record.time and record.time.estimate_s))
  end
end

---Never raises.
---@param setup function
---@param params table
---@param options CaseOptions
---@return table fields of the case's record
---@return boolean fatal whether the device is lost to this process
function case.run(setup, params, options)
  local record = { status = "ok", checked = false, warnings = json.array(), metrics = {} }
  local place, seed = protect.place(setup), options.seed
  math.randomseed(seed)
  bindings.begin_case(seed)
  local _, failure = protect.call(place, perform, record, setup, params, options)
  local used, problem, fatal = bindings.end_case()
  record.backend = record.backend or used or not failure and "host" or nil
  if
    problem
    and not (failure and failure.message:find(problem, 1, true))
    and (fatal or not failure)
  then
    failure = { status = "failed", message = ("%s: %s"):format(place, problem) }
  end
  if not failure then return record, false end
  return {
    status = fatal and "crashed" or failure.status,
    message = failure.message,
    backend = record.backend,
    clock = record.clock,
    cache = record.cache,
    checked = false,
    warnings = json.array(),
  },
    fatal
end

case.devices = bindings.survey
case.altered = bindings.altered
case.close = bindings.close

return case
