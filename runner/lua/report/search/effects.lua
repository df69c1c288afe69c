-- What each choice did to a problem's time. A value is judged by the best case that has it: a mean
-- would mostly reflect which cases the search happened to try.
local searches = require "results.searches"
local stats = require "gpubench.stats"
local units = require "common.units"

---@class Effect
---@field name string
---@field values { label: string, seconds: number }[] in their own order
---@field cost number the median of the other values' best times, over the best value's

local ABSENT = {}

local function before(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "boolean" then return b and not a end
  return a ~= b and a < b
end

---Leaves out a baseline that lacks the parameter, such as cuBLAS beside a tiled kernel.
---@param problem Searched
---@param name string
---@return table<any, number> seconds by value
local function best_by_value(problem, name)
  local best = {}
  for _, case in ipairs(problem.cases) do
    local params = case.params or {}
    local value = params[name] ---@type any
    if
      value == nil and not (problem.baseline and searches.has_values(params, problem.baseline))
    then
      value = ABSENT
    end
    if case.time and value ~= nil and not problem.disqualified[case] then
      best[value] = math.min(best[value] or math.huge, case.time.estimate_s)
    end
  end
  return best
end

---@param problem Searched
---@param name string
---@return Effect? effect none unless two values have worked
local function effect_of(problem, name)
  local best, values, times = best_by_value(problem, name), {}, {}
  for value, seconds in pairs(best) do
    values[#values + 1], times[#times + 1] = value, seconds
  end
  if #values < 2 then return nil end
  table.sort(values, before)
  for i, value in ipairs(values) do
    values[i] = { label = value == ABSENT and "none" or units.exact(value), seconds = best[value] }
  end
  local cost = stats.discrete_quantile(times, 0.5) / stats.discrete_quantile(times, 0)
  return { name = name, values = values, cost = cost }
end

---@param problem Searched
---@return Effect[] effects largest first
return function(problem)
  local effects = {}
  for _, name in ipairs(problem.choices) do
    effects[#effects + 1] = effect_of(problem, name)
  end
  table.sort(effects, function(a, b)
    if a.cost ~= b.cost then return a.cost > b.cost end
    return a.name < b.name
  end)
  return effects
end
