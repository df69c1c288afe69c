-- Runs one case in this process: setup, first call, check, measurement, and the release of all that
-- it acquired. What only a measurement needs is loaded late, since listing loads this file too.
local bindings = require "gpubench.bindings"
local check = require "worker.verify.check"
local copy = require "common.copy"
local json = require "gpubench.json"
local key_line = require "worker.key_line"
local names = require "worker.names"
local profiler = require "gpubench.profiler"
local protect = require "worker.protect"
local rates = require "results.rates"
local setup_result = require "worker.case.setup_result"
local skips = require "worker.skips"
local trial = require "gpubench.trial"
local trusted = require "worker.trusted"
local verify = require "gpubench.verify"

local case = {}

---@class CaseOptions
---@field id string
---@field axis table<string, string[]> from --axis
---@field seed integer
---@field precision number
---@field min_time number
---@field max_time number
---@field once? boolean
---@field is_sanitized? boolean the tool is to see the case alone, and not its reference
---@field trust? boolean
---@field glance? Glance
---@field explain? ExplainRequest
---@field rehearse_in? table the script's globals, where `pack` wants to see what `check` loads
---@field hush? fun(): boolean rests the compilers, and says whether any was at work
---@field companions? fun(): integer how many other gpubench workers have this card open
---@field source? string the text of the file that defines setup, to point at a key's own line

---A case in progress.
---@class Attempt
---@field record table
---@field options CaseOptions
---@field place string of its setup
---@field warnings string[] about the script, which hold even if the case fails
---@field watch_names fun(on: boolean)
---@field benchmark Benchmark
---@field reference? ReferenceCase
---@field is_timed boolean

---The statistics add up squares of the readings, which must not overflow.
local LONGEST_MANUAL_SECONDS = 1e150

local GLANCE_PRECISION, GLANCE_SECONDS = 0.01, 0.05

---compute-sanitizer sees more than guards do, and they would hide a stray read from it.
local HAS_SANITIZER = os.getenv "NV_SANITIZER_INJECTION_PORT_BASE" ~= nil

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

---The bindings, as globals for one script.
---@param resolver table
---@return table
function case.globals(resolver)
  local globals = bindings.globals(resolver)
  globals.skip = skips.raise
  globals.assert = verify.assert
  globals.host.load = function(file, type)
    local buffer, shape = require "bindings.lua.buffer.load"(resolver, file, type)
    return buffer, shape
  end
  -- A dry device computes nothing, so there is nothing to expect of it.
  if dry then globals.expect = function() end end
  return globals
end

---@param list string[]
---@param more string[]
local function append(list, more)
  table.move(more, 1, #more, #list + 1, list)
end

---What to call in place of the script's check: nothing on a dry device.
---@param attempt Attempt
---@param fn function?
---@return function?
local function checker(attempt, fn)
  if not fn then return nil end
  if dry then
    append(attempt.warnings, { check.call_if_closed(fn) })
    return nil
  end
  local is_first = true
  return function()
    attempt.watch_names(true)
    local _ <close> = setmetatable({}, {
      __close = function()
        attempt.watch_names(false)
      end,
    })
    local warning = check.call(fn)
    if is_first then append(attempt.warnings, { warning }) end
    is_first = false
  end
end

---@param run function which returns its seconds
---@return function
local function within_range(run)
  return function()
    local seconds = run()
    if math.type(seconds) and seconds > LONGEST_MANUAL_SECONDS then
      local problem = "%s: under the manual clock run must return its seconds, not %g"
      error(problem:format(protect.place(run), seconds), 0)
    end
    return seconds
  end
end

---@param attempt Attempt
---@param outcome TrialOutcome
---@param first FirstCall
local function record_time(attempt, outcome, first)
  local record, options = attempt.record, attempt.options
  if outcome.on_host then record.clock = "host" end
  local findings = require "worker.case.findings"
  local time, problem = findings.time(outcome, record.work.per, record.clock)
  if not time then error(("%s: %s"):format(attempt.place, problem), 0) end
  record.time = time
  local sensors = outcome.telemetry or {}
  -- Those wait for their turn, and leave the card alone meanwhile.
  if options.companions and (sensors.other_processes or 0) > 0 then
    sensors.other_processes = sensors.other_processes - options.companions()
  end
  append(record.warnings, findings.warnings(outcome, record.clock, options.precision))
  local stays_on_device = first.uses_device and not record.crosses_bus
  rates.derive(record, facts_of[first.backend], stays_on_device)
  if next(sensors) then
    sensors.other_processes = nil
    record.telemetry = sensors
  end
end

---@param attempt Attempt
---@param verdict VerifierVerdict
---@param result SetupResult
local function record_verdict(attempt, verdict, result)
  local record = attempt.record
  record.checked = verdict.is_checked
  append(record.warnings, { verdict.warning })
  if not result.outputs or (record.reference and not result.check) then return end
  record.error = verdict.error
  if not attempt.is_timed or attempt.options.glance then
    -- No verdict is due, but a reference that does not work must not go unsaid.
    if not verdict.is_checked then append(record.warnings, { verdict.unverified }) end
  elseif verdict.is_verified then
    record.verified, record.verified_calls = true, verdict.calls
  else
    record.unverified = verdict.unverified
  end
end

---@param attempt Attempt
---@param plan TrialPlan
---@param handler function
local function record_explanation(attempt, plan, handler)
  local record = attempt.record
  record.explanation = require "worker.explain" {
    plan = plan,
    handler = handler,
    request = attempt.options.explain,
    device = facts_of[record.backend],
    launched = record.kernels or {},
    per = record.work.per,
  }
end

---@param plan TrialPlan
---@param glance Glance
---@param per number
local function hurry(plan, glance, per)
  plan.is_glance, plan.min_time = true, 0
  plan.precision = math.max(plan.precision, GLANCE_PRECISION)
  plan.max_time = math.min(plan.max_time, GLANCE_SECONDS)
  plan.cutoff = glance.cutoff_s and glance.cutoff_s * per
end

---Calls `setup`, with every generator seeded alike for a case and for its reference.
---@param attempt Attempt
---@param params table
---@return Built
local function build(attempt, params)
  local setup = attempt.benchmark.setup
  local returned, origins
  require("worker.verify").seed(attempt.options.seed)
  if attempt.is_timed then
    returned, origins = require("worker.verify.origins").watch(setup, params)
  else
    returned = setup(params)
  end
  local result, key, problem = setup_result.read(returned, attempt.reference ~= nil)
  if result then return { result = result, origins = origins } end
  local info = debug.getinfo(setup, "S")
  local line = key_line(attempt.options.source, key, info.linedefined, info.lastlinedefined)
  error(("%s:%d: %s"):format(info.source:sub(2), line, problem), 0)
end

---@param attempt Attempt
---@param built Built
---@param call_check? function
---@param handler function
---@return Verifying
local function begin_verifying(attempt, built, call_check, handler)
  local reference = not attempt.options.is_sanitized and attempt.reference or nil
  local function build_reference()
    return protect.call(attempt.place, build, attempt, assert(reference).params)
  end
  return require("worker.verify").begin {
    built = built,
    check = call_check,
    reference = reference and reference.name and { name = reference.name, build = build_reference },
    tolerance = reference and reference.tolerance,
    seed = attempt.options.seed,
    handler = handler,
    is_timed = attempt.is_timed,
    is_glance = attempt.options.glance ~= nil,
    has_guards = attempt.is_timed and not HAS_SANITIZER,
  }
end

---Also notes in the record how the case is to be timed.
---@param attempt Attempt
---@param result SetupResult
---@return TrialPlan
local function make_plan(attempt, result)
  local record, options, run = attempt.record, attempt.options, assert(result.run)
  record.clock = result.clock or "gpu"
  record.cache = record.clock == "gpu" and (result.cache or "cold") or nil
  record.noise = result.noise
  record.work =
    { bytes = result.bytes, flops = result.flops, items = result.items, per = result.per or 1 }
  local plan = {
    run = record.clock == "manual" and within_range(run --[[@as function]]) or run,
    reset = result.reset,
    clock = record.clock,
    cold = record.cache == "cold",
    native = check.has_native_code(),
    range = options.once and options.id or nil,
    precision = options.precision,
    min_time = options.min_time,
    max_time = options.max_time,
    seed = math.random(0),
  }
  if options.glance then hurry(plan, options.glance, record.work.per) end
  return plan
end

---Only a gated time of work that stays on the device is out of the reach of a busy host.
---@param attempt Attempt
---@param plan TrialPlan
---@param handler function
---@param needs_host boolean?
---@return TrialOutcome
local function measure(attempt, plan, handler, needs_host)
  local hush = attempt.options.hush
  if hush and needs_host then hush() end
  local timing = trial.measure(plan, handler)
  local was_disturbed = hush and not needs_host and timing.ungated and hush()
  return was_disturbed and trial.measure(plan, handler) or timing
end

---@param attempt Attempt
---@param result SetupResult
local function record_metrics(attempt, result)
  local record, metrics = attempt.record, result.metrics
  if dry then return end
  attempt.watch_names(true)
  if type(metrics) == "table" then
    record.metrics = setup_result.metrics(metrics)
  elseif metrics and (record.time or not result.run) then
    record.metrics = setup_result.metrics(metrics(record.time and record.time.estimate_s))
  end
  attempt.watch_names(false)
end

---@param attempt Attempt
---@param built Built
---@param call_check? function
local function try(attempt, built, call_check)
  local record, options, result = attempt.record, attempt.options, built.result
  local plan, handler = make_plan(attempt, result), protect.handler(attempt.place)
  local verifying = not options.explain and begin_verifying(attempt, built, call_check, handler)
  plan.verifier = verifying and not dry and verifying.verifier or nil
  attempt.watch_names(false)
  local first, crosses_bus = trial.first(plan, handler), result.crosses_bus
  if crosses_bus == nil then crosses_bus = first.uses_device and first.uses_host_memory end
  record.crosses_bus = crosses_bus or nil
  record.backend = first.backend
  record.kernels = bindings.launched()
  if attempt.is_timed then
    local needs_host = plan.clock ~= "gpu" or first.uses_host_memory or result.crosses_bus
    record_time(attempt, measure(attempt, plan, handler, needs_host), first)
  end
  -- They are of the script's own data, which the verifier is about to change.
  record_metrics(attempt, result)
  if attempt.is_timed then trial.conclude(plan, handler) end
  if verifying then record_verdict(attempt, verifying.verdict(), result) end
  if options.explain and first.uses_device then record_explanation(attempt, plan, handler) end
end

---@param attempt Attempt
---@param params table
local function perform(attempt, params)
  local record, benchmark = attempt.record, attempt.benchmark
  attempt.reference = benchmark.reference
    and require "worker.script.reference"(benchmark, attempt.options.axis, copy(params))
  record.reference = attempt.reference and attempt.reference.is_self
  local built = build(attempt, params)
  local result = built.result
  local call_check = checker(attempt, result.check)
  -- Read now to find a mistake early, and again at the end, as run or check may add to it.
  if type(result.metrics) == "table" then setup_result.metrics(result.metrics) end
  if result.run then
    try(attempt, built, call_check)
  else
    if call_check then call_check() end
    record.checked = call_check ~= nil
    record_metrics(attempt, result)
  end
  local env = attempt.options.rehearse_in
  if env then record.unrehearsed = require "worker.rehearsal"(result, env) end
  if not dry then verify.inspect_guards() end
end

---Whether an error of the wait at the case's end is the one to report. A lost device explains any
---other failure, unless that is the report of the loss itself, which knows the script's line.
---@param failure Failure?
---@param fatal boolean
---@return boolean
local function last_wait_counts(failure, fatal)
  if not failure then return true end
  return fatal and not failure.lost_device
end

---Never raises.
---@param benchmark Benchmark
---@param params table
---@param options CaseOptions
---@return table fields of the case's record
---@return boolean fatal whether the device is lost to this process
function case.run(benchmark, params, options)
  local setup = benchmark.setup
  local record = { status = "ok", checked = false, warnings = json.array(), metrics = {} }
  local place = protect.place(setup)
  local warnings = json.array()
  local attempt = {
    benchmark = benchmark,
    is_timed = not (dry or options.once or options.explain),
    record = record,
    options = options,
    place = place,
    warnings = warnings,
    watch_names = names.watch_case(setup, params, warnings),
  }
  if options.explain then profiler.keep_graphs() end
  bindings.begin_case(options.seed, options.trust, not dry and not HAS_SANITIZER)
  local _, failure = protect.call(place, perform, attempt, params)
  trusted.finish()
  local used, problem, fatal = bindings.end_case()
  record.backend = record.backend or used
  if not failure and not record.backend then record.backend = "host" end
  if problem and last_wait_counts(failure, fatal) then
    failure = { status = "failed", message = ("%s: %s"):format(place, problem) }
  end
  if not failure then
    append(record.warnings, warnings)
    return record, false
  end
  local fields = {
    status = fatal and "crashed" or failure.status,
    message = failure.message,
    backend = record.backend,
    clock = record.clock,
    cache = record.cache,
    checked = false,
    reference = record.reference,
    warnings = warnings,
  }
  return fields, fatal
end

case.devices = bindings.survey
case.altered = bindings.altered
case.close = bindings.close

return case
