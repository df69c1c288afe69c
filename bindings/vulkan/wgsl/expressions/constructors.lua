-- Value constructors and conversions: `f32(x)`, `vec3(a, b)`, `array(1, 2)`, `Point(x, y)`.

local constants = require "bindings.vulkan.wgsl.model.constants"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local type_names = require "bindings.vulkan.wgsl.model.type_names"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

local constructors = {}

---@param name string
---@param args wgsl.Value[]
---@return any # never
local function mismatch(name, args)
  return fail("%s cannot be made from (%s)", name, values.type_names(args))
end

---Changes what a scalar, vector or matrix is made of. Floats saturate on their way to integers.
---@param context wgsl.Context
---@param type wgsl.Type
---@param value wgsl.Value
---@return wgsl.Value
local function cast(context, type, value)
  local from, to = value.type.scalar, type.scalar
  if from == to then
    return value
  elseif values.is_const(value) then
    return { type = type, const = constants.cast(value.const, from, to) }
  end
  local template, limits = "$R($1)", constants.FLOAT_LIMITS[to]
  if limits and from.class == "float" then
    local wide = types.with_scalar(type, types.f32).glsl
    template = ("$R(clamp(%s($1), %.1f, %.1f))"):format(wide, limits[1], limits[2])
  end
  return values.apply(context, template, type, { value })
end

---@param context wgsl.Context
---@param type wgsl.Type
---@param parts wgsl.Value[]
---@return wgsl.Value
local function composite(context, type, parts)
  if lists.all(parts, values.is_const) then return { type = type, const = values.consts(parts) } end
  return { type = type, code = values.compose(type, values.codes(context, parts)) }
end

---@param context wgsl.Context
---@param type wgsl.Type
---@param args wgsl.Value[]
---@return wgsl.Value
local function vector(context, type, args)
  local count, components = 0, {}
  local parts = lists.map(args, function(arg)
    if not types.is_flat(arg.type) or not types.converts(arg.type.scalar, type.scalar) then
      mismatch(type.name, args)
    end
    local part = values.made_of(arg, type.scalar)
    count = count + (part.type.count or 1)
    if values.is_const(part) then
      constants.map(function(x) components[#components + 1] = x end, part.const)
    end
    return part
  end)
  if count == 1 then
    return values.splat(context, parts[1], type)
  elseif count ~= type.count then
    mismatch(type.name, args)
  end
  return #components == count and { type = type, const = components }
    or composite(context, type, parts)
end

---Groups a matrix's scalar arguments into columns.
---@param context wgsl.Context
---@param type wgsl.Type
---@param args wgsl.Value[]
---@return wgsl.Value[]
local function columns(context, type, args)
  local rows = type.element.count
  return lists.build(
    type.count,
    function(column)
      return vector(
        context,
        type.element,
        { table.unpack(args, (column - 1) * rows + 1, column * rows) }
      )
    end
  )
end

---@param type wgsl.Type
---@param from wgsl.Type
---@return boolean
local function is_cast(type, from)
  return type.scalar ~= nil
    and type.kind ~= "array"
    and from.kind == type.kind
    and types.with_scalar(from, type.scalar) == type
end

---@param context wgsl.Context
---@param type wgsl.Type
---@param args wgsl.Value[]
---@return wgsl.Value
function constructors.construct(context, type, args)
  if not types.constructible(type) then
    fail("a value of %s cannot be made", type.name)
  elseif #args == 0 then
    return { type = type, const = constants.zero(type) }
  elseif #args == 1 and is_cast(type, args[1].type) then
    return cast(context, type, args[1])
  elseif type.kind == "vector" then
    return vector(context, type, args)
  elseif type.kind == "matrix" and #args == type.count * type.element.count then
    args = columns(context, type, args)
  elseif #args ~= (type.members and #type.members or type.count) then
    mismatch(type.name, args)
  end
  local parts = lists.map(
    args,
    function(arg, index)
      return values.convert(
        arg,
        types.part(type, index),
        ("part %d of %s"):format(index, type.name)
      )
    end
  )
  return composite(context, type, parts)
end

---Whether a name, such as `array`, `vec3` or `mat2x2`, takes its element type from its arguments.
---@param name string
---@return boolean
function constructors.infers(name)
  local make, suffix = type_names.shape(name)
  return name == "array" or (make ~= nil and not suffix)
end

---@param name string
---@param args wgsl.Value[]
---@return wgsl.Type
function constructors.infer(name, args)
  local make = type_names.shape(name)
  if not make then
    local element = types.common(lists.map(args, function(arg) return arg.type end))
    return types.array(element or mismatch(name, args), #args)
  end
  local scalar = #args == 0 and types.abstract_int or values.common_scalar(args)
  if scalar == types.abstract_int and name:find "^mat" then scalar = types.abstract_float end
  return make(scalar or mismatch(name, args))
end

return constructors
