-- The worker that chooses the cases for `tune`, one problem after another. The search lives here
-- because it asks the script's `where` about thousands of cases that are never tried.
local apply_overrides = require "worker.script.overrides"
local console = require "common.console"
local copy = require "common.copy"
local ids = require "worker.script.ids"
local limits = require "common.limits"
local problems = require "worker.search.problems"
local protect = require "worker.protect"
local protocol = require "protocol"
local script = require "worker.script"
local search = require "worker.search"
local sorted_keys = require("common.text").sorted_keys
local space = require "worker.search.space"

---One benchmark, and what its problems have taught so far.
---@class Subject
---@field benchmark Benchmark
---@field id_of fun(params: Params): string
---@field products table<string, Product> by the id of the problem
---@field earlier table<string, Candidate[][]> rankings, latest first, by the parameters that vary

---@class Errand
---@field subject Subject
---@field search Search
---@field due Candidate[] taken already, and proposed before any other
---@field under_way table<string, Candidate> by id

local MOST_INHERITED, BASELINE_ATTEMPTS = 8, 100

---@param loaded LoadedScript
---@param benchmark Benchmark
---@param options Options
---@return Subject
local function new_subject(loaded, benchmark, options)
  local id_of = ids.maker(loaded.name .. "/" .. benchmark.name, sorted_keys(benchmark.parameters))
  local product, products = apply_overrides(benchmark, options.axis), {}
  for _, part in ipairs(problems.split(product, assert(benchmark.tuned))) do
    products[id_of(part.params)] = part.product
  end
  return { benchmark = benchmark, id_of = id_of, products = products, earlier = {} }
end

---@param errand Errand
---@param candidate Candidate?
local function make_due(errand, candidate)
  if not candidate or candidate.is_taken then return end
  errand.search:take(candidate)
  table.insert(errand.due, candidate)
end

---A speed-up needs a time for the baseline, which the model may have no reason to try.
---@param errand Errand
local function add_baseline(errand)
  local values = errand.subject.benchmark.baseline
  for _ = 1, values and BASELINE_ATTEMPTS or 0 do
    local candidate = errand.search.space:nearest(values --[[@as Params]], true)
    if candidate then return make_due(errand, candidate) end
  end
end

---@param errand Errand
---@return Candidate[][] rankings of the earlier problems that had the same choices
local function precedents(errand)
  local names = {}
  for i, dimension in ipairs(errand.search.space.dimensions) do
    names[i] = dimension.name
  end
  local earlier, key = errand.subject.earlier, table.concat(names, "\0")
  earlier[key] = earlier[key] or {}
  return earlier[key]
end

---Begins with the winners of the latest problems, and then with their runners-up.
---@param errand Errand
local function inherit(errand)
  for place = 1, MOST_INHERITED do
    for _, ranking in ipairs(precedents(errand)) do
      if #errand.due >= MOST_INHERITED then return end
      local leader = ranking[place]
      make_due(
        errand,
        leader and leader.seconds and errand.search.space:nearest(leader.params) or nil
      )
    end
  end
end

---@param errand Errand
local function bequeath(errand)
  local rankings = precedents(errand)
  table.insert(rankings, 1, table.move(errand.search:ranking(), 1, MOST_INHERITED, 1, {}))
  rankings[MOST_INHERITED + 1] = nil
end

---@param errand Errand
---@param known KnownCase[]
---@return string[] ids of those that are still cases of the problem
local function recall(errand, known)
  local kept = {}
  for _, case in ipairs(known) do
    local candidate = errand.search.space:nearest(case.params, true)
    local is_same = candidate and errand.subject.id_of(candidate.params) == case.id
    if candidate and is_same and case.seconds == nil then
      make_due(errand, candidate)
    elseif candidate and is_same then
      errand.search:take(candidate)
      errand.search:report(candidate, case.seconds)
      kept[#kept + 1] = case.id
    end
  end
  return kept
end

---@param subject Subject
---@param problem SearchProblem
---@param options Options
---@return Errand
---@return string[] kept
local function begin(subject, problem, options)
  local where = subject.benchmark.where
  local function admits(params)
    if where and not where(copy(params)) then return false end
    return not options.filter[1] or console.matches(options.filter, subject.id_of(params))
  end
  math.randomseed(options.seed)
  local cases = space.new(subject.products[problem.id], admits)
  local errand = { subject = subject, search = search.new(cases), due = {}, under_way = {} }
  local kept = recall(errand, problem.known)
  if not problem.known[1] then
    add_baseline(errand)
    inherit(errand)
  end
  return errand, kept
end

---@param errand Errand
---@param request SearchRequest
---@return Proposal
local function advance(errand, request)
  for _, case in ipairs(request.tried) do
    errand.search:report(errand.under_way[case.id], case.seconds)
  end
  local cases = {}
  for i = 1, request.count do
    local candidate = table.remove(errand.due, 1) or errand.search:propose()
    if not candidate then break end
    cases[i] = { id = errand.subject.id_of(candidate.params), params = candidate.params }
    errand.under_way[cases[i].id] = candidate
  end
  local searched = errand.search.space
  return {
    cases = cases,
    combinations = searched.combinations,
    is_exhausted = not errand.due[1] and errand.search:is_exhausted(),
  }
end

---@param _ Channel
---@param settings WorkerSettings
return function(_, settings)
  local options = assert(settings.options)
  local loaded, subject, errand ---@type LoadedScript, Subject, Errand

  ---@param request SearchRequest
  local function answer(request)
    local problem, kept = request.problem, nil
    if problem then
      if errand then bequeath(errand) end
      local benchmark = loaded.named[problem.benchmark]
      if not benchmark then error("it was not declared when the script was loaded again", 0) end
      if not subject or subject.benchmark ~= benchmark then
        subject = new_subject(loaded, benchmark, options)
      end
      errand, kept = begin(subject, problem, options)
    end
    local proposal = advance(errand, request)
    proposal.kept = kept
    return protocol.proposed(proposal)
  end

  ---@param request SearchRequest
  return function(request)
    local reply, failure
    if request.file then
      local fresh
      fresh, failure = script.load(request.file, {
        seed = options.seed,
        kernels = options.kernels[1],
        trust = options.trust,
        python = options.python,
        is_quiet = true,
        on_lookup = function() end,
      })
      loaded = fresh or loaded
    end
    if not failure then
      reply, failure = protect.call(request.place, answer, request)
    end
    if not failure then return reply end
    limits.tidy_message(failure)
    return protocol.lost(failure)
  end
end
