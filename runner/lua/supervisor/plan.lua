-- The list of a run's cases. Scripts are loaded by a child, under a time limit, so that one which
-- hangs or crashes at its top level costs only itself.
local children = require "supervisor.children"
local clock = require "supervisor.clock"
local console = require "common.console"
local files = require "gpubench.files"
local limits = require "common.limits"
local protocol = require "protocol"

local plan = {}

---@class PlannedBenchmark: DeclaredBenchmark
---@field script PlannedScript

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
---@field digest? string for a shard: a hash of the scripts and ids that it was cut from

---@param child Child
---@param script PlannedScript
---@param cases PlannedCase[] receives the script's
---@param timeout number
---@return Message answer
local function collect(child, script, cases, timeout)
  while true do
    local message = child:receive(clock.now() + timeout)
    local kind, body = message.kind, message.body
    if kind == "benchmark" then
      body.script = script
      table.insert(script.benchmarks, body)
    elseif kind == "withdrawn" then
      local benchmark = table.remove(script.benchmarks)
      while cases[1] and cases[#cases].benchmark == benchmark do
        cases[#cases] = nil
      end
    elseif kind == "cases" then
      for _, case in ipairs(body) do
        case.benchmark = script.benchmarks[#script.benchmarks]
        cases[#cases + 1] = case
      end
    elseif kind ~= "preparing" and kind ~= "prepared" then
      return message
    end
  end
end

---A script's own error names the script already.
---@param loss Loss
---@param path string
---@param timeout number
---@return PlanFailure
local function failure_of(loss, path, timeout)
  local message = loss.message
  if loss.status == "timeout" then message = ("timed out after %g s"):format(timeout) end
  if loss.status == "timeout" or loss.status == "crashed" then
    message = ("%s: while loading: %s"):format(path, message)
  end
  return { status = loss.status, message = message }
end

---@param made Plan
---@param script PlannedScript
local function add_script(made, script)
  for _, failure in ipairs(script.failures) do
    if failure.status ~= "skipped" then
      made.broken = true
      console.note("%s", failure.message)
    end
  end
  if script.failures[1] or script.benchmarks[1] then
    table.insert(made.scripts, script)
  elseif not script.file.in_folder then
    console.note("%s declares no benchmark", script.file.path)
  end
end

---@param script_files ScriptFile[]
---@param options Options
---@return Plan
local function load_scripts(script_files, options)
  local made = { scripts = {}, cases = {}, broken = false }
  local room, timeout, child = limits.CASES, options.timeout or limits.TIMEOUT_S, nil
  for _, file in ipairs(script_files) do
    local script, cases = { file = file, name = file.name, benchmarks = {} }, {}
    local answer = protocol.lost { status = "failed", message = file.problem }
    if file.source then
      child = child or children.start { job = "planner", options = options }
      child:send(protocol.plan { file = file, room = room })
      answer = collect(child, script, cases, timeout)
      if answer.kind == "lost" then child = nil end
    end
    if answer.kind == "refused" then console.refuse("%s", answer.body) end
    if answer.kind == "lost" then
      script.failures = { failure_of(answer.body, file.path, timeout) }
      script.benchmarks = {}
    else
      local summary = answer.body --[[@as ScriptSummary]]
      script.name, script.failures, script.packed = summary.name, summary.failures, summary.packed
      for _, warning in ipairs(summary.warnings) do
        console.note("warning: %s", warning)
      end
      room = room - summary.combinations
      table.move(cases, 1, #cases, #made.cases + 1, made.cases)
    end
    add_script(made, script)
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
function plan.refuse_empty(made, options)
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
---@param made Plan
---@param shard { index: integer, count: integer }
local function take_shard(made, shard)
  local sorted, chosen, kept, sources = {}, {}, {}, {}
  for i, case in ipairs(made.cases) do
    sorted[i] = case.id
  end
  table.sort(sorted)
  for i = shard.index + 1, #sorted, shard.count do
    chosen[sorted[i]] = true
  end
  for _, case in ipairs(made.cases) do
    if chosen[case.id] then kept[#kept + 1] = case end
  end
  for i, script in ipairs(made.scripts) do
    sources[i] = files.hash(script.file.source or "")
  end
  table.sort(sources)
  made.cases = kept
  made.digest = files.hash(table.concat(sources) .. table.concat(sorted, "\n"))
end

---@param made Plan
---@param most integer
local function take_sample(made, most)
  local totals, seen, kept = {}, {}, {}
  for _, case in ipairs(made.cases) do
    totals[case.benchmark] = (totals[case.benchmark] or 0) + 1
  end
  for _, case in ipairs(made.cases) do
    local benchmark, place = case.benchmark, seen[case.benchmark] or 0
    local stride = benchmark.tune and (totals[benchmark] + most - 1) // most or 1
    kept[#kept + 1], seen[benchmark] = place % stride == 0 and case or nil, place + 1
  end
  made.cases = kept
end

---Refuses a run that has no cases, too many, or two with one id.
---@param script_files ScriptFile[]
---@param options Options
---@return Plan
function plan.make(script_files, options)
  local made = load_scripts(script_files, options)
  refuse_duplicates(made.cases)
  refuse_unused_axes(made, options)
  if not options.tuning then plan.refuse_empty(made, options) end
  if options.sample then take_sample(made, options.sample) end
  if options.shard then take_shard(made, options.shard) end
  return made
end

return plan
