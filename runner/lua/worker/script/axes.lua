-- A benchmark's axes: checking them, replacing values for --axis, counting and walking the product.
local limits = require "common.limits"

local axes = {}

---A value is a scalar, or a product of its own: parameters that move together.
---@class Axis
---@field name string
---@field values (Scalar|Product)[]
---@field fixed? boolean one value, written without a list, inside a linked value

---@alias Product Axis[] sorted by name

local DEEPEST = 8

local SUFFIXES = {
  k = 1e3,
  K = 1e3,
  M = 1e6,
  G = 1e9,
  Ki = 1 << 10,
  Mi = 1 << 20,
  Gi = 1 << 30,
  KiB = 1 << 10,
  MiB = 1 << 20,
  GiB = 1 << 30,
}

---@alias KeyProblem { key: any, message: string }

---Raises a problem that carries the key whose line the message should point at.
---@param key any
---@param format string
function axes.refuse(key, format, ...)
  error({ key = key, message = format:format(...) })
end
local refuse = axes.refuse

---A parameter's value in its one canonical form.
---@param name string
---@param value any
---@return Scalar
function axes.scalar(name, value)
  local kind = type(value)
  if kind == "number" then
    if value - value ~= 0 then refuse(name, "'%s' has a value that is not finite", name) end
    return math.tointeger(value) or value
  elseif kind == "string" and not utf8.len(value) then
    refuse(name, "'%s' has a value that is not UTF-8 text; save the script as UTF-8", name)
  elseif kind ~= "string" and kind ~= "boolean" then
    refuse(name, "'%s' has a %s as a value; use numbers, strings or booleans", name, kind)
  end
  return value
end

---Every parameter of a product, with the set of its values.
---@param product Product
---@return table<string, table<Scalar, true>>
function axes.parameters(product)
  local all, owners = {}, {}
  for _, axis in ipairs(product) do
    local function add(name, value)
      if (owners[name] or axis) ~= axis then
        refuse(name, "'%s' is set by two axes, '%s' and '%s'", name, owners[name].name, axis.name)
      end
      owners[name] = axis
      all[name] = all[name] or {}
      all[name][value] = true
    end
    for _, value in ipairs(axis.values) do
      if type(value) ~= "table" then
        add(axis.name, value)
      else
        for name, values in pairs(axes.parameters(value)) do
          for inner in pairs(values) do
            add(name, inner)
          end
        end
      end
    end
  end
  return all
end

local parse_product

---@return Axis
local function parse_axis(name, list, depth)
  if type(list) ~= "table" then
    if depth == 0 then
      refuse(name, "the axis '%s' must be a list, as in %s = { 1, 2 }", name, name)
    end
    return { name = name, values = { axes.scalar(name, list) }, fixed = true }
  end
  local values, count = {}, 0
  for _ in next, list do
    count = count + 1
  end
  if count == 0 then refuse(name, "the axis '%s' has no values", name) end
  for i = 1, count do
    local value = rawget(list, i)
    if value == nil then
      refuse(name, "the axis '%s' must be a plain list, with no keys and no nil in it", name)
    elseif type(value) == "table" then
      values[i] = parse_product(value, name, depth + 1)
    else
      values[i] = axes.scalar(name, value)
    end
  end
  return { name = name, values = values }
end

---@return Product
function parse_product(fields, owner, depth)
  if depth > DEEPEST then refuse(owner, "the axis '%s' is nested too deeply", owner) end
  local names = {}
  for name in next, fields do
    if type(name) ~= "string" or name == "" then
      refuse(owner, "'%s' has a table with a value that has no name; write name = value", owner)
    elseif not utf8.len(name) then
      refuse(owner, "'%s' has a name that is not UTF-8 text; save the script as UTF-8", owner)
    end
    names[#names + 1] = name
  end
  table.sort(names)
  local product = {}
  for i, name in ipairs(names) do
    product[i] = parse_axis(name, fields[name], depth)
  end
  return product
end

---Raises a KeyProblem if the axes are declared wrongly.
---@param declared table a benchmark's `axes`
---@return Product
function axes.parse(declared)
  return parse_product(declared, "axes", 0)
end

---The number of combinations, as a float so that it cannot wrap around.
---@param product Product
---@return number
function axes.count(product)
  local total = 1.0
  for _, axis in ipairs(product) do
    local sum = 0.0
    for _, value in ipairs(axis.values) do
      sum = sum + (type(value) == "table" and axes.count(value) or 1)
    end
    total = total * sum
  end
  return total
end

local function walk(product, position, params, visit)
  local axis = product[position]
  if not axis then return visit(params) end
  local function rest()
    walk(product, position + 1, params, visit)
  end
  for _, value in ipairs(axis.values) do
    if type(value) == "table" then
      walk(value, 1, params, rest)
    else
      params[axis.name] = value
      rest()
      params[axis.name] = nil
    end
  end
end

---Calls `visit` with each combination, in one table that it must not keep or change.
---@param product Product
---@param visit fun(params: Params)
function axes.each(product, visit)
  walk(product, 1, {}, visit)
end

---@param text string such as "4Ki" or "1.1M"
---@return number?
local function read_with_suffix(text)
  local digits, suffix = text:match "^(.-)%s*(%a+)$"
  local number = SUFFIXES[suffix] and tonumber(digits)
  return number and tonumber(("%.15g"):format(number * 1.0 * SUFFIXES[suffix]))
end

---Reads a value from the command line as the kind of value that the script has there.
---@param name string
---@param text string
---@param present table<Scalar, true>
---@return Scalar
function axes.read_value(name, text, present)
  local kinds = {}
  for value in pairs(present) do
    kinds[type(value)] = true
  end
  local number = tonumber(text) or read_with_suffix(text)
  if present[text] then return text end
  if number and kinds.number then return axes.scalar(name, number) end
  if (text == "true" or text == "false") and kinds.boolean then return text == "true" end
  if not kinds.string then
    refuse(name, "'%s' is not %s", text, kinds.number and "a number" or "true or false")
  end
  return text
end

---@param value Scalar|Product
---@param name string
---@return Scalar? fixed the one value that a linked value gives that parameter
local function fixed_value(value, name)
  for _, axis in ipairs(type(value) == "table" and value or {}) do
    local only = axis.name == name and axis.fixed
    if only then
      return axis.values[1] --[[@as Scalar]]
    end
  end
end

---A linked value that fixes the parameter stays if its value is asked for, and takes only new
---values that no sibling has: `api=tiled` picks the tiled entry, and does not relabel cuBLAS's.
---@param axis Axis
---@param name string
---@param wanted Scalar[]
---@return (Scalar|Product)[]
local function replace_values(axis, name, wanted)
  local taken, values, replaced = {}, {}, false
  for _, value in ipairs(axis.values) do
    local fixed = fixed_value(value, name)
    if fixed ~= nil then taken[fixed] = true end
  end
  for _, value in ipairs(axis.values) do
    if type(value) == "table" then
      local fixed, own = fixed_value(value, name), {}
      for _, new in ipairs(wanted) do
        if fixed == nil or new == fixed or not taken[new] then own[#own + 1] = new end
      end
      if #own > 0 then values[#values + 1] = axes.replace(value, name, own) end
    elseif axis.name ~= name then
      values[#values + 1] = value
    elseif not replaced then
      replaced = true
      table.move(wanted, 1, #wanted, #values + 1, values)
    end
  end
  return values
end

---@param product Product
---@param name string
---@param wanted Scalar[]
---@return Product
function axes.replace(product, name, wanted)
  local changed = {}
  for i, axis in ipairs(product) do
    local values = replace_values(axis, name, wanted)
    changed[i] = { name = axis.name, values = values, fixed = axis.fixed and #values == 1 }
  end
  return changed
end

---@param what string the function that the script called
---@return number[]
local function steps(what, first, last, step)
  step = step or 1
  for _, number in ipairs { first or false, last or false, step } do
    if type(number) ~= "number" or number - number ~= 0 or step == 0 then
      error(what .. " takes a first value, a last value and perhaps a step other than 0", 0)
    end
  end
  local count = math.floor((last + 0.0 - first) / step + 1e-9) + 1
  if count > limits.CASES then
    error(("%s would give %.0f values, and %s"):format(what, count, limits.CASES_TEXT), 0)
  end
  local list = {}
  for i = 1, math.max(count, 0) do
    local value = first + (i - 1) * step
    if math.type(value) == "float" and not math.tointeger(value) then
      -- In steps of 0.1, the values wanted are 0.3 and 0, not 0.30000000000000004 and 5.6e-17.
      value = math.abs(value / step) < 1e-9 and 0 or assert(tonumber(("%.14g"):format(value)))
    end
    list[i] = math.tointeger(value) or value
  end
  return list
end

---From `first` to `last`, both included.
---@param first number
---@param last number
---@param step? number
---@return number[]
function axes.range(first, last, step)
  return steps("range", first, last, step)
end

---Two to the power of each value in that range.
---@param first number
---@param last number
---@param step? number
---@return number[]
function axes.pow2(first, last, step)
  local list = steps("pow2", first, last, step)
  for i, exponent in ipairs(list) do
    if exponent > 62 then
      error("pow2 takes exponents up to 62: pow2(10, 20) is 1 Ki to 1 Mi", 0)
    end
    local power = 2 ^ exponent
    list[i] = math.tointeger(power) or power
  end
  return list
end

return axes
