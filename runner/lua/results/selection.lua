-- Chooses among cases: which of some rivals may win, and each benchmark's first few by a key.
local copy = require "common.copy"
local costs = require "results.costs"
local grouped = require "common.grouped"
local sorted_keys = require("common.text").sorted_keys

local selection = {}

---@class SortKey
---@field name string
---@field read fun(case: ResultCase): Scalar?
---@field descending? boolean

---What a record says of the cases that were cut from it.
---@class Cut
---@field sort string
---@field top integer
---@field cases integer how many there were
---@field failed integer how many of those that were cut had failed

local NONE = {}
local RATES = { bandwidth = "bytes_per_s", compute = "flops_per_s", items = "items_per_s" }

---The rivals that may not win, however fast: each that is `unverified` while another is verified or
---is the reference.
---@generic Rival: ResultCase|Trial
---@param rivals Rival[]
---@return table<Rival, true>
function selection.disqualified(rivals)
  local trusted, disqualified = {}, {}
  for _, rival in ipairs(rivals) do
    if rival.time and (rival.verified or rival.reference) then trusted[#trusted + 1] = rival end
  end
  for _, rival in ipairs(trusted[1] and rivals or NONE) do
    if rival.unverified and (trusted[2] or trusted[1] ~= rival) then disqualified[rival] = true end
  end
  return disqualified
end

---A full measurement beats a rough one, since the best of a search's many tries is partly luck.
---@param a ResultCase?
---@param b ResultCase?
---@return ResultCase?
function selection.faster(a, b)
  if not a or not b then return a or b end
  if not a.time or not b.time then return b.time and b or a end
  if a.rough ~= b.rough then return a.rough and b or a end
  return b.time.estimate_s < a.time.estimate_s and b or a
end

---@return SortKey
local function inner(name, outer, field, descending)
  local function read(case)
    return (case[outer] or NONE)[field]
  end
  return { name = name, read = read, descending = descending }
end

local LOOP = inner("loop", "loop", "time_s")
local COSTS = { { title = LOOP.name, key = "loop_s", read = LOOP.read }, table.unpack(costs.ALL) }

---A parameter or a metric keeps its name, such as "memory". The cost is then "memory_bytes".
---@param keys table<string, SortKey>
---@param names string[]
---@param cases ResultCase[]
local function add_costs(keys, names, cases)
  for _, cost in ipairs(COSTS) do
    local name = keys[cost.title] and cost.key or cost.title
    for _, case in ipairs(keys[name] and NONE or cases) do
      if cost.read(case) then
        keys[name] = { name = name, read = cost.read }
        keys[cost.key] = keys[cost.key] or keys[name]
        names[#names + 1] = name
        break
      end
    end
  end
end

---The keys that any of the cases has, by name. The best time or rate comes first. A name that is
---taken is still there as params.NAME or metrics.NAME.
---@param cases ResultCase[]
---@return table<string, SortKey> keys
---@return string[] names one for each key
function selection.keys(cases)
  local found = { rates = {}, params = {}, metrics = {} }
  for _, case in ipairs(cases) do
    for outer, names in pairs(found) do
      for name in pairs(case[outer] or NONE) do
        names[name] = true
      end
    end
  end
  local keys, names = { time = inner("time", "time", "estimate_s") }, { "time" }
  for _, name in ipairs(sorted_keys(RATES)) do
    if found.rates[RATES[name]] then
      keys[name] = inner(name, "rates", RATES[name], true)
      keys[RATES[name]] = keys[name]
      names[#names + 1] = name
    end
  end
  for _, outer in ipairs { "params", "metrics" } do
    for _, field in ipairs(sorted_keys(found[outer])) do
      local name = keys[field] and outer .. "." .. field or field
      keys[name] = inner(name, outer, field)
      keys[outer .. "." .. field] = keys[name]
      names[#names + 1] = name
    end
  end
  add_costs(keys, names, cases)
  return keys, names
end

---Cases without the key come last, and equal ones stay in their order.
---@param cases ResultCase[]
---@param key SortKey
---@param reverse? boolean
---@return integer[] places in `cases`
function selection.rank(cases, key, reverse)
  local places, values = {}, {}
  local descending = not key.descending ~= not reverse
  for i, case in ipairs(cases) do
    local value = key.read(case)
    places[i] = i
    values[i] = type(value) == "boolean" and tostring(value) or value
  end
  table.sort(places, function(i, k)
    local a, b = values[i], values[k]
    if a == b then return i < k end
    if a == nil or b == nil then return b == nil end
    if type(a) ~= type(b) then return type(a) == "number" end
    return (a < b) ~= descending
  end)
  return places
end

---@param cases ResultCase[]
---@return ResultCase[][]
local function by_benchmark(cases)
  return grouped(cases, function(case) return case.script .. "/" .. case.benchmark end)
end

---The parts are marked too, since a later merge looks at them to tell what is complete.
---@param selected Results
---@param cut Cut
local function mark_cut(selected, cut)
  selected.cut = cut
  selected.complete = false
  selected.parts = selected.parts and copy(selected.parts)
  for i, part in ipairs(selected.parts or NONE) do
    selected.parts[i] = copy(part)
    selected.parts[i].complete = false
  end
end

---@type table<Results, Results>
local wholes = setmetatable({}, { __mode = "k" })

---@param results Results is left as it is
---@param key SortKey
---@param how { top: integer?, reverse: boolean? }
---@return Results
function selection.of(results, key, how)
  local selected, kept, failed = copy(results), {}, 0
  for _, cases in ipairs(by_benchmark(results.cases)) do
    for rank, place in ipairs(selection.rank(cases, key, how.reverse)) do
      local case = cases[place]
      if rank <= (how.top or rank) then
        kept[#kept + 1] = case
      elseif case.status ~= "ok" and case.status ~= "skipped" then
        failed = failed + 1
      end
    end
  end
  selected.cases = kept
  if #kept < #results.cases then
    local earlier = results.cut or { cases = #results.cases, failed = 0 }
    local sort = key.name .. (how.reverse and ", reversed" or "")
    failed = failed + earlier.failed
    mark_cut(selected, { sort = sort, top = how.top, cases = earlier.cases, failed = failed })
  end
  wholes[selected] = results
  return selected
end

---The record that a selection was made from, or else the record itself. Speed-ups and verdicts come
---from it, since a case's baseline or other side may have been cut.
---@param results Results
---@return Results
function selection.whole(results)
  return wholes[results] or results
end

return selection
