-- The `inputs` and `outputs` of what a benchmark's setup returns: their rules, and their names.
local verify = require "gpubench.verify"

local operands = {}

local WANTED = { inputs = "a buffer", outputs = "a buffer or a bound function" }

---The greatest index, so that a nil in the list is reported as one.
---@param list table
---@return integer?
local function length(list)
  local last = 0
  for index in next, list do
    if math.type(index) ~= "integer" or index < 1 then return nil end
    last = math.max(last, index)
  end
  return last
end

---@param a Operand
---@param b Operand
---@return boolean
local function overlap(a, b)
  if not a.bytes or a.problem or b.problem or a.space ~= b.space then return false end
  return a.first < b.first + b.bytes and b.first < a.first + a.bytes
end

---@param key string
---@param list table
---@param earlier { name: string, key: string, value: any, operand: Operand }[]
---@param show fun(value: any): string
---@return string? problem
local function problem_in(key, list, earlier, show)
  local count = length(list)
  if not count then return key .. " must be a list, such as { x, y }, without names" end
  for i = 1, count do
    local name, value = ("%s[%d]"):format(key, i), rawget(list, i)
    local operand = verify.describe(value)
    if not operand or key == "inputs" and not operand.bytes then
      return ("%s must be %s, not %s"):format(name, WANTED[key], show(value))
    end
    if operand.problem then return ("%s: %s"):format(name, operand.problem) end
    for _, other in ipairs(earlier) do
      local is_same = rawequal(value, other.value)
      if is_same or overlap(operand, other.operand) then
        local advice = other.key ~= key and "; to work in place, copy the input in reset" or ""
        return ("%s %s %s%s"):format(name, is_same and "is also" or "overlaps", other.name, advice)
      end
    end
    earlier[#earlier + 1] = { name = name, key = key, value = value, operand = operand }
  end
end

---@param result SetupResult
---@param show fun(value: any): string
---@return string? key at fault
---@return string? problem
function operands.problem(result, show)
  if not result.inputs and not result.outputs then return nil end
  local earlier = {}
  for _, key in ipairs { "inputs", "outputs" } do
    local problem = problem_in(key, result[key] or {}, earlier, show)
    if problem then return key, problem end
  end
  local given = result.outputs and "outputs" or "inputs"
  if not result.check then return given, given .. " needs a check, which says what is right" end
  if not next(result.outputs or {}) then
    return given, "outputs must list what run writes, or there is nothing to verify"
  end
end

---@param list userdata[]
---@param buffer userdata
---@return boolean
function operands.touches(list, buffer)
  local extent = assert(verify.describe(buffer))
  for _, other in ipairs(list) do
    if overlap(extent, assert(verify.describe(other))) then return true end
  end
  return false
end

---@param fn any
---@param value userdata
---@return string?
local function upvalue_name(fn, value)
  for i = 1, type(fn) == "function" and debug.getinfo(fn, "u").nups or 0 do
    local name, held = debug.getupvalue(fn, i)
    if rawequal(held, value) then return name end
  end
end

---What the script calls a buffer, as far as its functions and lists show.
---@param result SetupResult
---@param buffer userdata
---@return string?
function operands.name(result, buffer)
  for _, key in ipairs { "check", "run", "reset", "metrics" } do
    local name = upvalue_name(result[key], buffer)
    if name then return name end
  end
  for key in pairs(WANTED) do
    for i, value in ipairs(result[key] or {}) do
      if rawequal(value, buffer) then return ("%s[%d]"):format(key, i) end
    end
  end
end

return operands
