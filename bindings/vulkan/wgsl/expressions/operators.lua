-- Unary and binary operators on values. GLSL leaves undefined what WGSL defines (division by zero,
-- the remainder of negative numbers, long shifts), so those get guards unless a constant operand
-- shows that none is needed.

local constants = require "bindings.vulkan.wgsl.model.constants"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

local operators = {}

local ARITHMETIC, BITWISE = lists.set "+ - * / %", lists.set "& | ^"
local COMPARISONS = {
  ["=="] = "equal",
  ["!="] = "notEqual",
  ["<"] = "lessThan",
  [">"] = "greaterThan",
  ["<="] = "lessThanEqual",
  [">="] = "greaterThanEqual",
}

---Whether a value is a constant with a component that passes the test.
---@param value wgsl.Value
---@param test fun(x: any): boolean
---@return boolean
local function has_component(value, test)
  local found = false
  if values.is_const(value) then
    constants.map(function(x) found = found or test(x) end, value.const)
  end
  return found
end

---@param context wgsl.Context
---@param op string
---@param operand wgsl.Value
---@return wgsl.Value
function operators.unary(context, op, operand)
  local type = operand.type
  local class = types.is_flat(type) and type.scalar.class
  local signed = class == "float" or (class == "int" and type.scalar ~= types.u32)
  if
    not (op == "-" and signed or op == "!" and class == "bool" or op == "~" and class == "int")
  then
    fail("'%s' does not apply to %s", op, type.name)
  elseif not values.is_const(operand) then
    local template = op == "!" and type.kind == "vector" and "not($1)" or "(" .. op .. "$1)"
    return values.apply(context, template, type, { operand })
  elseif op == "-" then
    return { type = type, const = constants.binary("*", operand.const, -1, type.scalar) }
  end
  local const = constants.map(
    function(x) return op == "~" and constants.fit(~x, type.scalar) or not x end,
    operand.const
  )
  return { type = type, const = const }
end

---@param context wgsl.Context
---@param op string
---@param left wgsl.Value
---@param right wgsl.Value
---@return wgsl.Value?
local function shift(context, op, left, right)
  if not types.is_flat(left.type) or left.type.scalar.class ~= "int" then return nil end
  right = values.convert(right, types.with_scalar(left.type, types.u32), "the count of a shift")
  if not values.is_const(right) then
    left = values.concrete(left)
    return values.apply(context, "($1 " .. op .. " ($2 & 31u))", left.type, { left, right })
  end
  local too_far = has_component(right, function(count) return count >= 32 end)
  if too_far and not left.type.abstract then
    fail("%s cannot be shifted by 32 bits or more", left.type.name)
  elseif values.is_const(left) then
    local const = constants.binary(op, left.const, right.const, left.type.scalar)
    return { type = left.type, const = const }
  end
  return values.apply(context, "($1 " .. op .. " $2)", left.type, { left, right })
end

---@param left wgsl.Type
---@param right wgsl.Type
---@return wgsl.Type?
local function product_type(left, right)
  if left.kind == "scalar" or right.kind == "scalar" then
    return left.kind == "scalar" and right or left
  elseif left.count ~= (right.kind == "matrix" and right.element or right).count then
    return nil
  elseif left.kind == "vector" then
    return types.vector(left.scalar, right.count)
  end
  return right.kind == "vector" and left.element
    or types.matrix(left.scalar, right.count, left.element.count)
end

---@param left wgsl.Value
---@param right wgsl.Value
---@return any
local function fold_product(left, right)
  local function times(vector, columns)
    return lists.map(columns, function(column) return constants.dot(vector, column) end)
  end
  if left.type.kind == "vector" then return times(left.const, right.const) end
  local rows = constants.transpose(left.const)
  return right.type.kind == "vector" and times(right.const, rows)
    or lists.map(right.const, function(column) return times(column, rows) end)
end

---@param context wgsl.Context
---@param op string
---@param left wgsl.Value
---@param right wgsl.Value
---@return wgsl.Value?
local function matrix_operation(context, op, left, right)
  local is_sum = (op == "+" or op == "-") and left.type == right.type
  local type = is_sum and left.type or op == "*" and product_type(left.type, right.type)
  if not type then
    return nil
  elseif not (values.is_const(left) and values.is_const(right)) then
    return values.apply(context, "($1 " .. op .. " $2)", type, { left, right })
  elseif is_sum or left.type.kind == "scalar" or right.type.kind == "scalar" then
    return { type = type, const = constants.binary(op, left.const, right.const, type.scalar) }
  end
  return { type = type, const = constants.fit_all(fold_product(left, right), type) }
end

---Where the quotient would be undefined WGSL divides by one instead.
---@param op "/"|"%"
---@param divisor wgsl.Value
---@return string
local function integer_division(op, divisor)
  local type = divisor.type
  local is_signed = type.scalar == types.i32
  -- GLSL's % is undefined for negative operands.
  local operation = op == "%" and is_signed and "($1 - $1 / $2 * $2)" or "($1 " .. op .. " $2)"
  local may_overflow = has_component(divisor, function(x) return x == -1 end)
  if values.is_const(divisor) and not may_overflow then
    return operation
  elseif not is_signed then
    return "($1 " .. op .. " max($2, 1u))"
  end
  -- This is zero where the divisor is, and where the lowest integer meets -1.
  local hazard = "min($U($2), $U(($1 ^ (1 << 31)) | ~$2))"
  local undefined = (type.kind == "vector" and "equal(%s, $U(0))" or "%s == 0u"):format(hazard)
  return ("$2 = mix($2, $T(1), %s); return %s;"):format(undefined, operation)
end

---@param op string
---@param right wgsl.Value
---@return string
local function template_for(op, right)
  local class, is_vector = right.type.scalar.class, right.type.kind == "vector"
  if COMPARISONS[op] and is_vector then
    return COMPARISONS[op] .. "($1, $2)"
  elseif BITWISE[op] and class == "bool" then
    return "$R($U($1) " .. op .. " $U($2))"
  elseif class == "int" and (op == "/" or op == "%") then
    return integer_division(op, right)
  elseif op == "%" then
    return "($1 - $2 * trunc($1 / $2))"
  end
  return "($1 " .. op .. " $2)"
end

---@param op string
---@param class string
---@return boolean
local function applies(op, class)
  if BITWISE[op] then return class == "int" or (class == "bool" and op ~= "^") end
  return class ~= "bool" or op == "==" or op == "!="
end

---@param context wgsl.Context
---@param op string
---@param left wgsl.Value
---@param right wgsl.Value
---@return wgsl.Value?
local function componentwise(context, op, left, right)
  if ARITHMETIC[op] then
    left, right = values.splat(context, left, right.type), values.splat(context, right, left.type)
  end
  local scalar = left.type.scalar
  if left.type ~= right.type or not applies(op, scalar.class) then return nil end
  local by_zero = has_component(right, function(x) return x == 0 end)
  if by_zero and scalar.class == "int" and (op == "/" or op == "%") then
    fail "division by a constant zero"
  end
  local type = COMPARISONS[op] and types.with_scalar(left.type, types.bool) or left.type
  if values.is_const(left) and values.is_const(right) then
    return { type = type, const = constants.binary(op, left.const, right.const, scalar) }
  end
  return values.apply(context, template_for(op, right), type, { left, right })
end

---Any binary operator but `&&` and `||`.
---@param context wgsl.Context
---@param op string
---@param left wgsl.Value
---@param right wgsl.Value
---@return wgsl.Value
function operators.binary(context, op, left, right)
  local scalar = values.common_scalar { left, right }
  local has_matrix = left.type.kind == "matrix" or right.type.kind == "matrix"
  local result
  if op == "<<" or op == ">>" then
    result = shift(context, op, left, right)
  elseif scalar then
    local operate = has_matrix and matrix_operation or componentwise
    result = operate(context, op, values.made_of(left, scalar), values.made_of(right, scalar))
  end
  return result or fail("'%s' does not apply to %s and %s", op, left.type.name, right.type.name)
end

return operators
