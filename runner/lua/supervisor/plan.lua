-- The list of a run's cases. Scripts are loaded by a child, under a time limit, so that one which
-- hangs or crashes at its top level costs only itself.
local children = require "supervisor.children"
local console = require "common.console"
local limits = require "common.limits"
local process = require "gpubench.process"

local plan = {}

---@class PlannedBenchmark
---@field script PlannedScript
---@field name string
---@field place string
---@field parameters string[]
---@field description? string
---@field baseline? Params
---@field timeout? number

---Why a benchmark has no cases or, without `benchmark`, why a script did not load.
---@alias PlanFailure { status: string, message: string, benchmark: string? }

---@class PlannedScript
---@field file ScriptFile
---@field name string
---@field benchmarks PlannedBenchmark[]
---@field packed? boolean
---@field failures PlanFailure[]

---@class PlannedCase
---@field id string
---@field params Params
---@field benchmark PlannedBenchmark

---@class Plan
---@field scripts PlannedScript[]
---@field cases PlannedCase[]
---@field broken boolean a script or one of its benchmarks did not load

---@param child Child
---@param script PlannedScript
---@param cases PlannedCase[] receives the script's
---@param timeout number
---@return table reply the planner's last
local function collect(child, script, cases, timeout)
  while true do
    local reply, loss = child:receive(process.now() + timeout)
    if not reply then
      assert(loss)
      local what = loss.status == "timeout" and ("timed out after %g s"):format(timeout)
      loss.message = ("%s: while loading: %s"):format(script.file.path, what or loss.message)
      return { failure = loss }
    elseif reply.benchmark then
      reply.benchmark.script = script
      table.insert(script.benchmarks, reply.benchmark)
    elseif reply.withdrawn then
      local benchmark = table.remove(script.benchmarks)
      while cases[1] and cases[#cases].benchmark == benchmark do
        cases[#cases] = nil
      end
    elseif reply.cases then
      for _, case in ipairs(reply.cases) do
        case.benchmark = script.benchmarks[#script.benchmarks]
        cases[#cases + 1] = case
      end
    else
      return reply
    end
  end
end

---@param script_files ScriptFile[]
---@param options Options
---@return Plan
local function load_scripts(script_files, options)
  local made, room, child = { scripts = {}, cases = {}, broken = false }, limits.CASES, nil
  for _, file in ipairs(script_files) do
    local script, cases = { file = file, name = file.name, benchmarks = {} }, {}
    local reply = { failure = { status = "failed", message = file.problem } }
    if file.source then
      child = child or children.start { job = "planner", options = options }
      child:send { file = file, room = room }
      reply = collect(child, script, cases, options.timeout or limits.TIMEOUT_S)
    end
    if reply.refusal then console.refuse("%s", reply.refusal) end
    if reply.failure then
      script.failures, script.benchmarks = { reply.failure }, {}
      child = child and child:kill()
    else
      script.name, script.failures, script.packed = reply.name, reply.failures, reply.packed
      for _, warning in ipairs(reply.warnings) do
        console.note("warning: %s", warning)
      end
      room = room - reply.combinations
      table.move(cases, 1, #cases, #made.cases + 1, made.cases)
    end
    for _, failure in ipairs(script.failures) do
      made.broken = made.broken or failure.status ~= "skipped"
      if failure.status ~= "skipped" then console.note("%s", failure.message) end
    end
    if script.failures[1] or script.benchmarks[1] then
      table.insert(made.scripts, script)
    elseif not file.in_folder then
      console.note("%s declares no benchmark", file.path)
    end
  end
  if child then child:kill() end
  return made
end

---@param cases PlannedCase[]
local function refuse_duplicates(cases)
  local owners = {}
  for _, case in ipairs(cases) do
    local first, second = owners[case.id], case.benchmark
    if first then
      local other = first ~= second and " here and at " .. first.place
        or "; an axis repeats a value"
      console.refuse("%s: duplicate ids: two cases are called %s%s", second.place, case.id, other)
    end
    owners[case.id] = second
  end
end

---@param made Plan
---@param options Options
local function refuse_unused_axes(made, options)
  local known = {}
  for _, script in ipairs(made.scripts) do
    for _, benchmark in ipairs(script.benchmarks) do
      for _, name in ipairs(benchmark.parameters) do
        known[name] = true
      end
    end
  end
  for name in pairs(options.axis) do
    if not known[name] and not made.broken then
      local hint = console.suggest(name, known)
      console.refuse("--axis: no benchmark has the parameter '%s'%s", name, hint)
    end
  end
end

---@param made Plan
---@param options Options
local function refuse_empty(made, options)
  local skipped = false
  for _, script in ipairs(made.scripts) do
    skipped = skipped or script.failures[1] ~= nil
  end
  if #made.cases > 0 or skipped and not made.broken then return end
  local glob = options.filter[1]
  if made.broken then console.refuse() end
  if not glob or #made.scripts == 0 then console.refuse "there is no case to run" end
  local hint = glob:find "^%*.*%*$" and "" or "; a glob covers the whole id, as in '*scale*'"
  console.refuse("no case matches --filter '%s'%s", table.concat(options.filter, "' or '"), hint)
end

---Every Nth of the sorted ids, so that each shard gets its share of every benchmark.
---@param cases PlannedCase[]
---@param shard { index: integer, count: integer }
---@return PlannedCase[]
local function take_shard(cases, shard)
  local sorted, chosen, kept = {}, {}, {}
  for i, case in ipairs(cases) do
    sorted[i] = case.id
  end
  table.sort(sorted)
  for i = shard.index + 1, #sorted, shard.count do
    chosen[sorted[i]] = true
  end
  for _, case in ipairs(cases) do
    kept[#kept + 1] = chosen[case.id] and case or nil
  end
  return kept
end

---Refuses a run that has no cases, too many, or two with one id.
---@param script_files ScriptFile[]
---@param options Options
---@return Plan
function plan.make(script_files, options)
  local made = load_scripts(script_files, options)
  refuse_duplicates(made.cases)
  refuse_unused_axes(made, options)
  refuse_empty(made, options)
  if options.shard then made.cases = take_shard(made.cases, options.shard) end
  return made
end

return plan
