-- What an expression evaluates to (a constant, GLSL code, a reference or a pointer), and how each
-- is converted, kept and spelled in GLSL.

local constants = require "bindings.vulkan.wgsl.model.constants"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local structs = require "bindings.vulkan.wgsl.model.structs"
local types = require "bindings.vulkan.wgsl.model.types"

---@class wgsl.Value
---@field type wgsl.Type of a reference, the type that is stored
---@field const? any
---@field code? string free of side effects, and safe as an operand
---@field stable? boolean the code gives the same value wherever it is placed
---@field place? wgsl.Place set for references and pointers

---@class wgsl.Place
---@field variable wgsl.Variable
---@field steps (string|wgsl.Value)[] GLSL selectors, and indices known only at run time
---@field in_vector? boolean

---@class wgsl.Variable
---@field name string
---@field glsl string
---@field space string
---@field access string
---@field written? boolean

local values = {}

local MAX_LITERAL_BYTES = 1 << 20

---@param value wgsl.Value
---@return boolean
function values.is_const(value) return value.const ~= nil end

---@param value wgsl.Value
---@return boolean
function values.is_reference(value) return value.place ~= nil and value.type.kind ~= "pointer" end

---@param list wgsl.Value[]
---@return string
function values.type_names(list)
  return lists.join(list, function(value) return value.type.name end)
end

---@param list wgsl.Value[]
---@return any[]
function values.consts(list)
  return lists.map(list, function(value) return value.const end)
end

---@param x any
---@param scalar wgsl.Type
---@return string
local function scalar_literal(x, scalar)
  local text = tostring(x)
  if scalar.class == "float" then
    text = ("%.9g"):format(x):gsub("^-?%d+$", "%0.0") .. (scalar == types.f16 and "hf" or "")
  elseif scalar == types.u32 then
    text = text .. "u"
  elseif x == types.i32.min then
    text = "-2147483647 - 1"
  end
  return text:find "^-" and "(" .. text .. ")" or text
end

local literal

---GLSL that builds a composite from the code of its parts.
---@param type wgsl.Type
---@param parts string[]
---@return string
function values.compose(type, parts)
  local fields = type.members
    and structs.each_field(
      type,
      function(_, index) return parts[index] end,
      function(padding) return literal(constants.zero(padding), padding) end
    )
  return ("%s(%s)"):format(type.glsl, table.concat(fields or parts, ", "))
end

---@param const any
---@param type wgsl.Type
---@return string
function literal(const, type)
  if type.kind == "scalar" then
    return scalar_literal(const, type)
  elseif type.size > MAX_LITERAL_BYTES then
    fail("a constant %s is too large", type.name)
  end
  local parts = lists.map(
    const,
    function(part, index) return literal(part, types.part(type, index)) end
  )
  return values.compose(type, parts)
end

---Arrays and structs may be long, so each such constant is written once, under a name.
---@param context wgsl.Context
---@param value wgsl.Value
---@return string
local function named_constant(context, value)
  local glsl = value.type.glsl
  local text = not value.const.is_zero and literal(value.const, value.type)
  return context:once(text or ("zero " .. glsl), function()
    local name = context:unique(text and "constant" or "zero")
    if text then
      context:emit_global("const %s %s = %s;", glsl, name, text)
      return name
    end
    -- An empty initialiser acts once per call of its function, not once per turn of a loop.
    context.extensions.GL_EXT_null_initializer = true
    context:emit_global("%s %s() { %s zero = {}; return zero; }", glsl, name, glsl)
    return name .. "()"
  end)
end

---The GLSL for a value, or for the memory that a reference or pointer names.
---@param context wgsl.Context
---@param value wgsl.Value
---@return string
function values.code(context, value)
  if value.place then
    local steps = lists.map(
      value.place.steps,
      function(step) return type(step) == "string" and step or "[" .. step.code .. "]" end
    )
    return value.place.variable.glsl .. table.concat(steps)
  elseif value.code then
    return value.code
  end
  value = values.concrete(value)
  if value.type.kind == "array" or value.type.kind == "struct" then
    return context:once(value.const, function() return named_constant(context, value) end)
  end
  return literal(value.const, value.type)
end

---@param context wgsl.Context
---@param list wgsl.Value[]
---@return string[]
function values.codes(context, list)
  return lists.map(list, function(value) return values.code(context, value) end)
end

---Reads a reference. Any other value stays as it is.
---@param context wgsl.Context
---@param value wgsl.Value
---@return wgsl.Value
function values.load(context, value)
  if not values.is_reference(value) then
    return value
  elseif value.type.has_atomic then
    fail("%s cannot be read directly: use atomicLoad", value.type.name)
  elseif value.type.runtime_sized then
    fail("%s cannot be read as a whole", value.type.name)
  end
  return { type = value.type, code = values.code(context, value) }
end

---For each abstract array, what it has become, by type: a long table may be used many times.
local converted_arrays = setmetatable({}, { __mode = "k" })

---@param const any
---@param from wgsl.Type
---@param to wgsl.Type
---@return any
local function converted(const, from, to)
  if from.kind ~= "array" then return constants.cast(const, from.scalar, to.scalar) end
  local known = converted_arrays[const] or {}
  converted_arrays[const] = known
  known[to] = known[to]
    or lists.map(const, function(part) return converted(part, from.element, to.element) end)
  return known[to]
end

---WGSL's automatic conversion, which applies to abstract constants alone.
---@param value wgsl.Value
---@param type wgsl.Type
---@param purpose? string names the value in an error
---@return wgsl.Value
function values.convert(value, type, purpose)
  if value.type == type then
    return value
  elseif not types.converts(value.type, type) then
    fail("%s must be %s, not %s", purpose or "the value", type.name, value.type.name)
  end
  return { type = type, const = converted(value.const, value.type, type) }
end

---@param value wgsl.Value
---@return wgsl.Value
function values.concrete(value) return values.convert(value, types.concrete(value.type)) end

---Converts a value to the type of the same shape that is made of `scalar`.
---@param value wgsl.Value
---@param scalar wgsl.Type
---@return wgsl.Value
function values.made_of(value, scalar)
  return values.convert(value, types.with_scalar(value.type, scalar))
end

---The scalar type that the values' own convert to, if there is one.
---@param list wgsl.Value[]
---@return wgsl.Type?
function values.common_scalar(list)
  local scalars = {}
  for index, value in ipairs(list) do
    if not value.type.scalar or value.type.kind == "array" then return nil end
    scalars[index] = value.type.scalar
  end
  return types.common(scalars)
end

---Fixes a value, or the indices of a reference or pointer, so that later writes cannot change it.
---@param context wgsl.Context
---@param value wgsl.Value
---@param name? string
---@return wgsl.Value
function values.pin(context, value, name)
  local place = value.place
  if place then
    local steps = lists.map(
      place.steps,
      function(step) return type(step) == "string" and step or values.pin(context, step) end
    )
    local pinned = { variable = place.variable, steps = steps, in_vector = place.in_vector }
    return { type = value.type, place = pinned }
  elseif not name and (value.stable or values.is_const(value)) then
    return value
  end
  local glsl = context:declare(value.type, name or "t", values.code(context, value))
  return { type = value.type, code = glsl, stable = true }
end

---Writes an operation with side effects as a statement of its own, which fixes its order.
---@param context wgsl.Context
---@param type? wgsl.Type
---@param code string
---@return wgsl.Value?
function values.effect(context, type, code)
  context.effects = context.effects + 1
  if not type then return context:emit("%s;", code) end
  return values.pin(context, { type = type, code = code })
end

---Fills in a GLSL template: $1, $2... are the arguments, $R the result's type, and $T, $I and $U
---the first argument's type as it is, made of int, and made of uint. A template that repeats an
---argument or holds statements becomes a function.
---@param context wgsl.Context
---@param template string
---@param result wgsl.Type
---@param args wgsl.Value[]
---@return wgsl.Value
function values.apply(context, template, result, args)
  local first = args[1] and args[1].type
  local text = template:gsub("%$([RTIU])", function(letter)
    local scalar = letter == "I" and types.i32 or letter == "U" and types.u32
    return (scalar and types.with_scalar(first, scalar) or letter == "R" and result or first).glsl
  end)
  local codes = values.codes(context, args)
  if not text:find "(%$%d).*%1" and not text:find ";" then
    local code = text:gsub("%$(%d)", function(index) return codes[tonumber(index)] end)
    return { type = result, code = code }
  end
  local parameters = lists.join(
    args,
    function(arg, index) return arg.type.glsl .. " p" .. index end
  )
  local body = (text:find ";" and text or "return " .. text .. ";"):gsub("%$", "p")
  local name = context:once(parameters .. body, function()
    local unique = context:unique "helper"
    context:emit_global("%s %s(%s) { %s }", result.glsl, unique, parameters, body)
    return unique
  end)
  return { type = result, code = ("%s(%s)"):format(name, table.concat(codes, ", ")) }
end

---Repeats a scalar to fill a vector type. Any other value stays as it is.
---@param context wgsl.Context
---@param value wgsl.Value
---@param shape wgsl.Type
---@return wgsl.Value
function values.splat(context, value, shape)
  if value.type.kind ~= "scalar" or shape.kind ~= "vector" then return value end
  local type = types.vector(value.type, shape.count)
  if not values.is_const(value) then return values.apply(context, "$R($1)", type, { value }) end
  local const = lists.build(type.count, function() return value.const end)
  return { type = type, const = const }
end

return values
