-- Speed-ups over a benchmark's baseline. A case's base is the case that has the baseline's values
-- and agrees on the other parameters that both have; the cases of one base are a group.
local likeness = require "results.likeness"
local selection = require "results.selection"
local sorted_keys = require("common.text").sorted_keys

local baseline = {}

---@class Standing
---@field speedup? number
---@field is_baseline? boolean
---@field fastest? boolean its interval lies below those of all the others of its group that may win
---@field tied? boolean it is the best of its group, or its interval overlaps the best one's
---@field warning? string why its speed-up does not compare like with like

local NONE = {}
local faster = selection.faster

local function has_values(case, values)
  for name, value in pairs(values) do
    if (case.params or NONE)[name] ~= value then return false end
  end
  return true
end

local function branch(node, value)
  node[value] = node[value] or {}
  return node[value]
end

---An index is a tree, with a level for the device, one for the variant and one for each name.
local function leaf_of(index, case, names)
  local node = branch(branch(index, case.device or 0), case.variant or 0)
  for _, name in ipairs(names) do
    node = branch(node, case.params[name])
  end
  return node
end

---Sorts the baseline cases by which other parameters they have; linked axes make these differ.
local function shapes_of(cases, values, choices)
  local shapes, is_choice = {}, {}
  for _, name in ipairs(choices) do
    is_choice[name] = true
  end
  for _, case in ipairs(cases) do
    if has_values(case, values) then
      local names = {}
      for _, name in ipairs(sorted_keys(case.params)) do
        if values[name] == nil and not is_choice[name] then names[#names + 1] = name end
      end
      local key = table.concat(names, "\0")
      if not shapes[key] then
        shapes[key] = { names = names, cases = {}, indexes = {} }
        shapes[#shapes + 1] = shapes[key]
      end
      table.insert(shapes[key].cases, case)
    end
  end
  return shapes
end

---Looks up by an index on the shared parameters, as a search of all cases would be quadratic.
---Of several matches the fastest counts, so that a speed-up is never overstated.
local function base_in(shape, case)
  local shared = {}
  for _, name in ipairs(shape.names) do
    if (case.params or NONE)[name] ~= nil then shared[#shared + 1] = name end
  end
  local signature = table.concat(shared, "\0")
  local index = shape.indexes[signature]
  if not index then
    index = {}
    for _, candidate in ipairs(shape.cases) do
      local leaf = leaf_of(index, candidate, shared)
      leaf.best = faster(leaf.best, candidate)
    end
    shape.indexes[signature] = index
  end
  return leaf_of(index, case, shared).best
end

---@param case ResultCase with a time
---@param base ResultCase
---@return Standing
local function standing_of(case, base)
  local standing = { is_baseline = base == case }
  if not base.time then return standing end
  standing.speedup = base.time.estimate_s / case.time.estimate_s
  local own, other = likeness.of_method(case, base)
  if own then
    local warning = "the speed-up compares unlike times: this case was timed %s, its baseline %s"
    standing.warning = warning:format(own, other)
  end
  return standing
end

---@param group ResultCase[] with times
---@param standings table<ResultCase, Standing>
local function mark_best(group, standings)
  if #group < 2 then return end
  local disqualified, best = selection.disqualified(group), nil
  for _, case in ipairs(group) do
    if not disqualified[case] then best = faster(best, case) end
  end
  if not best then return end
  for _, case in ipairs(group) do
    local overlaps = case.time.ci95_s[1] <= best.time.ci95_s[2] and case.rough == best.rough
    if overlaps and case ~= best and not disqualified[case] then
      standings[case].tied = true
      standings[best].tied = true
    end
  end
  if not standings[best].tied then standings[best].fastest = true end
end

---@param cases ResultCase[] of one benchmark
---@param values? table<string, Scalar> its baseline
---@param choices? string[] of a search, which tries too few cases for a base to agree on them
---@return table<ResultCase, Standing>
function baseline.standings(cases, values, choices)
  if not values or next(values) == nil then return {} end
  local shapes, standings, groups = shapes_of(cases, values, choices or NONE), {}, {}
  for _, case in ipairs(cases) do
    local base = not choices and has_values(case, values) and case or nil
    for _, shape in ipairs(base and NONE or shapes) do
      base = faster(base, base_in(shape, case))
    end
    if base and case.time then
      standings[case] = standing_of(case, base)
      table.insert(branch(groups, base), case)
    end
  end
  for _, group in pairs(groups) do
    mark_best(group, standings)
  end
  return standings
end

---The word with which every format marks the best of a group.
---@param standing Standing
---@return "fastest"|"tied"|nil
function baseline.mark(standing)
  if standing.tied then return "tied" end
  return standing.fastest and "fastest" or nil
end

return baseline
