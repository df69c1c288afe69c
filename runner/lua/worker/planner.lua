-- The worker that loads a script and expands its benchmarks into cases.
local axes = require "worker.script.axes"
local console = require "common.console"
local ids = require "worker.script.ids"
local limits = require "common.limits"
local protect = require "worker.protect"
local protocol = require "protocol"
local script = require "worker.script"

---Combinations between two messages, each of which also shows that the planner is not stuck.
local BATCH = 1000

---@param benchmark Benchmark
---@param overrides table<string, string[]>
---@return Product
local function apply_overrides(benchmark, overrides)
  local product, names = benchmark.axes, {}
  for name in pairs(overrides) do
    names[#names + 1] = benchmark.parameters[name] and name or nil
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local values = {}
    for i, text in ipairs(overrides[name]) do
      local ok, value = pcall(axes.read_value, name, text, benchmark.parameters[name])
      if not ok then
        local problem = value --[[@as KeyProblem]]
        error(("--axis %s: %s (%s)"):format(name, problem.message, benchmark.place), 0)
      end
      values[i] = value
    end
    product = axes.replace(product, name, values)
  end
  return product
end

---Raises a plain message for what stops the whole run.
---@param loaded LoadedScript
---@param options Options
---@param room number
---@return Product[] products one for each benchmark
---@return number combinations
local function count_combinations(loaded, options, room)
  local products, total = {}, 0
  for i, benchmark in ipairs(loaded.benchmarks) do
    local twin = loaded.named[benchmark.name]
    if twin ~= benchmark then
      local message = "%s: duplicate ids: %s/%s is also declared at %s"
      error(message:format(twin.place, loaded.name, benchmark.name, benchmark.place), 0)
    end
    products[i] = apply_overrides(benchmark, options.axis)
    local count = axes.count(products[i])
    total = total + count
    if total > room then
      local others = total - count + limits.CASES - room
      error(
        ("%s: '%s' has %.0f combinations%s, and %s"):format(
          benchmark.place,
          benchmark.name,
          count,
          others > 0 and (" on top of %.0f so far"):format(others) or "",
          limits.CASES_TEXT
        ),
        0
      )
    end
  end
  return products, total
end

local function copy(params)
  local own = {}
  for name, value in next, params do
    own[name] = value
  end
  return own
end

---@param supervisor Channel
---@param prefix string
---@param benchmark Benchmark
---@param product Product
---@param wanted fun(id: string): boolean
local function send_cases(supervisor, prefix, benchmark, product, wanted)
  local names = {}
  for name in pairs(benchmark.parameters) do
    names[#names + 1] = name
  end
  table.sort(names)
  supervisor:send(protocol.benchmark {
    name = benchmark.name,
    place = benchmark.place,
    description = benchmark.description,
    baseline = benchmark.baseline,
    timeout = benchmark.timeout,
    parameters = names,
  })
  local make_id, cases, visited, seen = ids.maker(prefix, names), {}, 0, {}
  -- --axis can make two linked values alike, which is no fault of the script.
  local overridden = product ~= benchmark.axes
  axes.each(product, function(params)
    if not benchmark.where or benchmark.where(copy(params)) then
      local id = make_id(params)
      if not seen[id] and wanted(id) then cases[#cases + 1] = { id = id, params = copy(params) } end
      seen[id] = overridden or nil
    end
    visited = visited + 1
    if visited % BATCH == 0 then
      supervisor:send(protocol.cases(cases))
      cases = {}
    end
  end)
  supervisor:send(protocol.cases(cases))
end

---@param supervisor Channel
---@param settings WorkerSettings
return function(supervisor, settings)
  local options = assert(settings.options)
  local loading = {
    seed = options.seed,
    kernels = options.kernels[1],
    trust = options.trust,
    on_lookup = function() end,
  }

  ---@param request PlanRequest
  return function(request)
    local loaded, failure = script.load(request.file, loading)
    if not loaded then
      limits.tidy_message(assert(failure))
      return protocol.lost(assert(failure))
    end
    local ok, products, total = pcall(count_combinations, loaded, options, request.room)
    if not ok then return protocol.refused(products --[[@as string]]) end
    local function wanted(id)
      return console.matches(request.file.only or {}, id) and console.matches(options.filter, id)
    end
    for i, benchmark in ipairs(loaded.benchmarks) do
      local prefix = loaded.name .. "/" .. benchmark.name
      local _, problem = protect.call(
        benchmark.place,
        send_cases,
        supervisor,
        prefix,
        benchmark,
        products[i],
        wanted
      )
      if problem then
        limits.tidy_message(problem)
        supervisor:send(protocol.withdrawn())
        table.insert(
          loaded.mistakes,
          { benchmark = benchmark.name, status = problem.status, message = problem.message }
        )
      end
    end
    return protocol.planned {
      name = loaded.name,
      combinations = total,
      packed = loaded.packed,
      failures = loaded.mistakes,
      warnings = loaded.warnings,
    }
  end
end
