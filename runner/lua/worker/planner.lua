-- The worker that loads a script and expands its benchmarks into cases.
local axes = require "worker.script.axes"
local console = require "common.console"
local apply_overrides = require "worker.script.overrides"
local copy = require "common.copy"
local ids = require "worker.script.ids"
local limits = require "common.limits"
local problems = require "worker.search.problems"
local protect = require "worker.protect"
local protocol = require "protocol"
local script = require "worker.script"
local sorted_keys = require("common.text").sorted_keys

---Combinations between two messages, each of which also shows that the planner is not stuck.
local BATCH = 1000

---Raises an error that stops the whole run if ids collide or there are too many cases.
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
    local count = options.tuning and 0 or axes.count(products[i])
    total = total + count
    if total > room then
      local others = total - count + limits.CASES - room
      error(
        ("%s: '%s' has %.0f combinations%s, and %s"):format(
          benchmark.place,
          benchmark.name,
          count,
          others > 0 and (" on top of %.0f so far"):format(others) or "",
          limits.CASES_TEXT .. (benchmark.tune and "; 'gpubench tune' has no such limit" or "")
        ),
        0
      )
    end
  end
  return products, total
end

---@param supervisor Channel
---@param prefix string
---@param benchmark Benchmark
---@return fun(params: Params): string make_id
local function send_benchmark(supervisor, prefix, benchmark)
  local names = sorted_keys(benchmark.parameters)
  supervisor:send(protocol.benchmark {
    name = benchmark.name,
    place = benchmark.place,
    description = benchmark.description,
    baseline = benchmark.baseline,
    tune = benchmark.tune,
    timeout = benchmark.timeout,
    parameters = names,
  })
  return ids.maker(prefix, names)
end

---For `tune`: sends each problem as a case without its tuned parameters. Filters apply later, to
---the cases that the search tries.
---@param supervisor Channel
---@param prefix string
---@param benchmark Benchmark
---@param product Product
local function send_problems(supervisor, prefix, benchmark, product)
  local make_id, cases = send_benchmark(supervisor, prefix, benchmark), {}
  for i, part in ipairs(benchmark.tuned and problems.split(product, benchmark.tuned) or {}) do
    cases[i] = { id = make_id(part.params), params = part.params }
  end
  supervisor:send(protocol.cases(cases))
end

---@param supervisor Channel
---@param prefix string
---@param benchmark Benchmark
---@param product Product
---@param wanted fun(id: string): boolean
local function send_cases(supervisor, prefix, benchmark, product, wanted)
  local make_id, cases, visited, seen = send_benchmark(supervisor, prefix, benchmark), {}, 0, {}
  -- --axis can make two linked values alike, which is no fault of the script.
  local overridden = product ~= benchmark.axes
  axes.each(product, function(params)
    if not benchmark.where or benchmark.where(copy(params)) then
      local id = make_id(params)
      if not seen[id] and wanted(id) then
        cases[#cases + 1] = { id = id, params = copy(params) }
      end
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
    if not ok then
      return protocol.refused(products --[[@as string]])
    end
    local function wanted(id)
      return console.matches(request.file.only or {}, id) and console.matches(options.filter, id)
    end
    for i, benchmark in ipairs(loaded.benchmarks) do
      local prefix = loaded.name .. "/" .. benchmark.name
      local _, problem = protect.call(
        benchmark.place,
        options.tuning and send_problems or send_cases,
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
