-- Splits a benchmark's axes into problems: one for each combination of the parameters that are not
-- tuned, each with the axes that remain to be searched. It never lists the tuned combinations.
local ids = require "worker.script.ids"
local limits = require "common.limits"
local sorted_keys = require("common.text").sorted_keys

local problems = {}

---@class Part
---@field params Params
---@field product Product

---@param params Params
---@return string
local function key_of(params)
  return ids.maker("", sorted_keys(params))(params)
end

---@param axis Axis
---@param tuned table<string, true>
---@return { params: Params, axis: Axis }[]
local function split_axis(axis, tuned)
  local groups, by_key = {}, {}
  local function add(params, value)
    local key = next(params) and key_of(params) or ""
    if not by_key[key] then
      by_key[key] = { params = params, axis = { name = axis.name, values = {} } }
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key].axis.values, value)
  end
  for _, value in ipairs(axis.values) do
    if type(value) == "table" then
      for _, part in ipairs(problems.split(value, tuned)) do
        add(part.params, part.product)
      end
    else
      add(tuned[axis.name] and {} or { [axis.name] = value }, value)
    end
  end
  return groups
end

---@param part Part
---@param group { params: Params, axis: Axis }
---@return Part
local function joined(part, group)
  local params, product = {}, { table.unpack(part.product) }
  for _, given in ipairs { part.params, group.params } do
    for name, value in pairs(given) do
      params[name] = value
    end
  end
  product[#product + 1] = group.axis
  return { params = params, product = product }
end

---@param product Product
---@param tuned table<string, true>
---@return Part[]
function problems.split(product, tuned)
  local parts = { { params = {}, product = {} } }
  for _, axis in ipairs(product) do
    local groups, longer = split_axis(axis, tuned), {}
    if #parts * #groups > limits.CASES then
      error("the parameters outside 'tune' make too many problems: " .. limits.CASES_TEXT, 0)
    end
    for _, part in ipairs(parts) do
      for _, group in ipairs(groups) do
        longer[#longer + 1] = joined(part, group)
      end
    end
    parts = longer
  end
  return parts
end

return problems
