-- Builds the result record of a batch, as docs/results.md describes it, and the exit status.
local console = require "common.console"
local json = require "gpubench.json"
local rates = require "results.rates"
local repeats = require "results.repeats"

local assemble = {}

local MIXED = "a file that this case reads changed between its repeats, so the time mixes versions"

---@param batch Batch
---@param slot Slot
---@return table record
local function record_of(batch, slot)
  local rounds = {}
  for round, fields in ipairs(slot) do
    rounds[round] = json.decode(fields)
  end
  local record = batch.options["repeat"] > 1 and repeats.combine(rounds) or rounds[1]
  if #rounds > 1 and record.time then
    rates.derive(record, batch:facts(slot.device, record.backend))
    if slot.mixed then table.insert(record.warnings, MIXED) end
  end
  local case = slot.case
  record.id, record.params, record.device = case.id, case.params, slot.device
  record.script, record.benchmark = case.benchmark.script.name, case.benchmark.name
  record.variant = batch.variants > 1 and slot.variant or nil
  return record
end

---Empties the batch as it goes, so that a large one is not held twice.
---A script or benchmark that did not load stands as a case of its own.
---@param batch Batch
---@return table[]
function assemble.cases(batch)
  local records, shard = json.array(), batch.options.shard
  for _, script in ipairs(batch.plan.scripts) do
    for _, failure in ipairs((not shard or shard.index == 0) and script.failures or {}) do
      records[#records + 1] = {
        id = script.name .. (failure.benchmark and "/" .. failure.benchmark or ""),
        script = script.name,
        benchmark = failure.benchmark or "(top level)",
        params = {},
        device = batch.indexes[1],
        status = failure.status,
        message = failure.message,
        warnings = json.array(),
      }
    end
  end
  batch.plan.cases = {}
  for i, slot in ipairs(batch.slots) do
    records[#records + 1], batch.slots[i] = slot[1] and record_of(batch, slot), nil
  end
  return records
end

---@param plan Plan
---@return table[]
local function describe_scripts(plan)
  local scripts = json.array()
  for i, script in ipairs(plan.scripts) do
    local benchmarks = json.array()
    for k, benchmark in ipairs(script.benchmarks) do
      benchmarks[k] = {
        name = benchmark.name,
        description = benchmark.description,
        baseline = benchmark.baseline,
      }
    end
    scripts[i] = {
      name = script.name,
      path = script.file.path,
      source = script.file.source,
      benchmarks = benchmarks,
    }
  end
  return scripts
end

---@param options Options
---@return table
local function describe_options(options)
  local described = {}
  for key, value in pairs(options) do
    if type(value) ~= "table" or next(value) then described[key] = value end
  end
  described.shard = options.shard and options.shard.index .. "/" .. options.shard.count
  return described
end

---@param batch Batch
---@param machine table
---@return table results
function assemble.results(batch, machine)
  local devices = json.array(table.move(batch.devices, 1, #batch.devices, 1, {}))
  table.sort(devices, function(a, b)
    if a.index ~= b.index then return a.index < b.index end
    return a.backend < b.backend
  end)
  return {
    format = "gpubench-results",
    version = 1,
    complete = batch.left == 0,
    machine = machine,
    devices = devices,
    options = describe_options(batch.options),
    scripts = describe_scripts(batch.plan),
    cases = assemble.cases(batch),
  }
end

---@param batch Batch
---@param cases table[]
---@return integer
function assemble.exit_status(batch, cases)
  if batch.plan.broken then return console.EXIT.usage end
  local skipped = 0
  for _, case in ipairs(cases) do
    if case.status == "skipped" and not batch.options.no_skip then
      skipped = skipped + 1
    elseif case.status ~= "ok" then
      return console.EXIT.failed
    end
  end
  return skipped > 0 and skipped == #cases and console.EXIT.skipped or console.EXIT.ok
end

return assemble
