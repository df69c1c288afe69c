-- Arithmetic on the values of constant expressions. A scalar is a Lua number or boolean, and a
-- composite is a list of its parts.

local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local types = require "bindings.vulkan.wgsl.model.types"

local constants = {}

---The integers nearest to each end of i32's and u32's range that f32 holds exactly.
constants.FLOAT_LIMITS = {
  [types.i32] = { -2147483648.0, 2147483520.0 },
  [types.u32] = { 0.0, 4294967040.0 },
}

---@param x number
---@return number
function constants.round_even(x)
  if math.abs(x) >= 2 ^ 52 then return x end
  local magnitude = math.abs(x) + 2 ^ 52 - 2 ^ 52
  return x < 0 and -magnitude or magnitude
end

---@param x number
---@return number
function constants.truncate(x) return x < 0 and -(-x // 1) or x // 1 end

---Splits x into a fraction with magnitude in [0.5, 1) and a power of two.
---@param x number
---@return number fraction, integer exponent
function constants.frexp(x)
  if x == 0 then return x, 0 end
  local exponent = (string.unpack("i8", string.pack("d", x)) >> 52 & 0x7FF) - 1022
  return x / 2.0 ^ (exponent - 1) / 2, exponent
end

---@param x number
---@return number
local function round_to_f16(x)
  local step = 2.0 ^ (math.max(select(2, constants.frexp(x)), -13) - 11)
  local rounded = x == 0 and x or constants.round_even(x / step) * step
  return math.abs(rounded) <= 65504 and rounded or math.huge
end

---@param x number a value that f16 holds
---@return integer
function constants.f16_bits(x)
  local sign = (x < 0 or 1 / x < 0) and 0x8000 or 0
  local exponent = x == 0 and -13 or math.max(select(2, constants.frexp(x)), -13)
  return sign | (((exponent + 13) << 10) + math.floor(math.abs(x) * 2.0 ^ (11 - exponent)))
end

---@param bits integer
---@return number
function constants.f16_from_bits(bits)
  local exponent, fraction = bits >> 10 & 31, bits & 1023
  local magnitude = exponent == 0 and fraction * 2.0 ^ -24
    or (fraction + 1024) * 2.0 ^ (exponent - 25)
  return (bits & 0x8000 == 0 and 1 or -1) * (exponent == 31 and math.huge or magnitude)
end

---Brings a result into a scalar type: concrete integers wrap, and floats round.
---@param x any
---@param scalar wgsl.Type
---@return any
function constants.fit(x, scalar)
  if scalar.class ~= "float" then
    local wraps = scalar.class == "int" and not scalar.abstract
    return wraps and (x - scalar.min & 0xFFFFFFFF) + scalar.min or x
  end
  local fitted = x * 1.0
  if scalar == types.f32 then
    fitted = math.abs(fitted) < 2 ^ 128 - 2 ^ 103 and string.unpack("f", string.pack("f", x))
      or math.huge
  elseif scalar == types.f16 then
    fitted = round_to_f16(fitted)
  end
  if fitted ~= fitted or math.abs(fitted) == math.huge then
    fail("the constant %s does not fit %s", x == x and x or "NaN", scalar.name)
  end
  return fitted
end

---Applies `operation` to each scalar of the arguments. A scalar argument serves every component.
---@param operation fun(...): any
---@return any
function constants.map(operation, ...)
  local args = { ... }
  for _, arg in ipairs(args) do
    if type(arg) == "table" then
      return lists.build(#arg, function(index)
        local parts = lists.map(args, function(whole)
          if type(whole) == "table" then return whole[index] end
          return whole
        end)
        return constants.map(operation, table.unpack(parts))
      end)
    end
  end
  return operation(...)
end

---Fits each scalar of a value to the type.
---@param value any
---@param type wgsl.Type
---@return any
function constants.fit_all(value, type)
  if type.kind == "scalar" then return constants.fit(value, type) end
  return lists.map(
    value,
    function(part, index) return constants.fit_all(part, types.part(type, index)) end
  )
end

---Converts each scalar of a value, as the value constructor of `to` would.
---@param value any
---@param from wgsl.Type a scalar type
---@param to wgsl.Type a scalar type
---@return any
function constants.cast(value, from, to)
  return constants.map(function(x)
    if from.class == "bool" then x = x and 1 or 0 end
    if to.class == "bool" then
      return x ~= 0
    elseif to.class == "int" and from.class == "float" then
      local low, high =
        table.unpack(from.abstract and { to.min, to.max } or constants.FLOAT_LIMITS[to])
      return math.floor(constants.truncate(math.min(math.max(x, low), high)))
    elseif to.class == "int" and from.abstract and (x < to.min or x > to.max) then
      fail("the constant %d does not fit %s", x, to.name)
    end
    return constants.fit(x, to)
  end, value)
end

---The zero value. Its parts appear when read, because an array of zeros may be huge.
---@param type wgsl.Type
---@return any
function constants.zero(type)
  if type.kind == "scalar" then return type.class ~= "bool" and constants.fit(0, type) end
  local count = type.count or #type.members
  return setmetatable({ is_zero = true }, {
    __len = function() return count end,
    __index = function(_, index)
      if math.type(index) and index <= count then return constants.zero(types.part(type, index)) end
    end,
  })
end

---@param a number[]
---@param b number[]
---@return number
function constants.dot(a, b)
  local sum = 0
  for index = 1, #a do
    sum = sum + a[index] * b[index]
  end
  return sum
end

---@param matrix number[][]
---@return number[][]
function constants.transpose(matrix)
  return lists.build(#matrix[1], function(row)
    return lists.map(matrix, function(column) return column[row] end)
  end)
end

-- stylua: ignore
local OPERATIONS = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
  ["/"] = function(a, b) return math.type(a) == "float" and a / b or (a - math.fmod(a, b)) // b end,
  ["%"] = math.fmod,
  ["&"] = function(a, b) if math.type(a) then return a & b end return a and b end,
  ["|"] = function(a, b) if math.type(a) then return a | b end return a or b end,
  ["^"] = function(a, b) return a ~ b end,
  ["<<"] = function(a, b) return a << b end,
  [">>"] = function(a, b) return a < 0 and ~(~a >> b) or a >> b end,
  ["=="] = function(a, b) return a == b end,
  ["!="] = function(a, b) return a ~= b end,
  ["<"] = function(a, b) return a < b end,
  [">"] = function(a, b) return a > b end,
  ["<="] = function(a, b) return a <= b end,
  [">="] = function(a, b) return a >= b end,
}
local ARITHMETIC = lists.set "+ - * /"

---@param op string
---@param a integer
---@param b integer
---@param result integer what Lua's wrapping arithmetic gave
---@param scalar wgsl.Type
---@return boolean
local function overflows(op, a, b, result, scalar)
  if op == "<<" then
    return OPERATIONS[">>"](constants.fit(result, scalar), b) ~= a
  elseif op == "/" or op == "%" then
    return a == scalar.min and b == -1
  end
  -- A 64-bit result that wrapped is far from the same operation on floats.
  return scalar.abstract == true
    and ARITHMETIC[op] == true
    and math.abs(OPERATIONS[op](a + 0.0, b + 0.0) - result) > 2 ^ 62
end

---A binary operator, component by component, on operands made of `scalar`.
---@param op string
---@param left any
---@param right any
---@param scalar wgsl.Type
---@return any
function constants.binary(op, left, right, scalar)
  return constants.map(function(a, b)
    local result = OPERATIONS[op](a, b)
    if type(result) == "boolean" then
      return result
    elseif scalar.class == "int" and overflows(op, a, b, result, scalar) then
      fail("%d %s %d overflows %s", a, op, b, scalar.name)
    end
    return constants.fit(result, scalar)
  end, left, right)
end

return constants
