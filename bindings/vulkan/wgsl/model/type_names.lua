-- Resolves the names of types, and refuses by name those that compute on buffers has no use for.

local errors = require "bindings.vulkan.wgsl.common.errors"
local lists = require "bindings.vulkan.wgsl.common.lists"
local types = require "bindings.vulkan.wgsl.model.types"

local fail = errors.fail
local type_names = {}

local SUFFIXES = { i = "i32", u = "u32", f = "f32", h = "f16" }
local SCALARS = lists.set "bool i32 u32 f32 f16"
local FOREIGN = lists.set [[f64 i64 u64 i16 u16 i8 u8 binding_array ray_query acceleration_structure
  sampler sampler_comparison dpdx dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine fwidth fwidthCoarse
  fwidthFine]]
local DEFAULT_ACCESS = {
  ["function"] = "read_write",
  private = "read_write",
  workgroup = "read_write",
  storage = "read",
  uniform = "read",
  push_constant = "read",
}

---@param name string one that is neither declared nor built in
---@return any # never
function type_names.unknown(name)
  if FOREIGN[name] or name:find "^texture[_%u]" or name:find "^subgroup_matrix" then
    fail("'%s' is not supported", name)
  end
  return fail("unknown name '%s'", name)
end

---@param context wgsl.Context
---@param name string
---@return wgsl.Type
function type_names.scalar(context, name)
  if name == "f16" and not context.enabled.f16 then
    fail "f16 needs 'enable f16;' at the top of the shader"
  end
  return types[name]
end

---Reads the address space and access mode of a variable or a pointer.
---@param space_node wgsl.Node
---@param access_node? wgsl.Node
---@return string space, string access
function type_names.address_space(space_node, access_node)
  local space = space_node.name == "immediate" and "push_constant" or space_node.name
  if not DEFAULT_ACCESS[space] then
    fail("the address space '%s' is not supported", space or space_node.text or "?")
  end
  if not access_node then return space, DEFAULT_ACCESS[space] end
  if space ~= "storage" or (access_node.name ~= "read" and access_node.name ~= "read_write") then
    fail "only storage takes an access mode, which is 'read' or 'read_write'"
  end
  return space, access_node.name
end

---The value of an expression that must be a constant integer.
---@param context wgsl.Context
---@param node wgsl.Node
---@param purpose string
---@param least integer
---@return integer
function type_names.integer(context, node, purpose, least)
  local value = context:evaluate(node)
  if value.type.class ~= "int" or not value.const then
    fail("%s must be a constant integer", purpose)
  elseif value.const < least or value.const > types.i32.max then
    fail("%s must be from %d to %d, not %d", purpose, least, types.i32.max, value.const)
  end
  return value.const
end

---Splits a name such as `vec3`, `vec3f` or `mat2x4h`.
---@param name string
---@return (fun(scalar: wgsl.Type): wgsl.Type)? make
---@return string? scalar what the suffix stands for
function type_names.shape(name)
  local count, suffix = name:match "^vec([234])([iufh]?)$"
  local columns, rows, matrix_suffix = name:match "^mat([234])x([234])([fh]?)$"
  local function make(scalar)
    return count and types.vector(scalar, math.floor(count))
      or types.matrix(scalar, math.floor(columns), math.floor(rows))
  end
  return (count or columns) and make, SUFFIXES[suffix or matrix_suffix]
end

---@param node wgsl.Node
---@param least integer
---@param most integer
---@return wgsl.Node ...
local function template_args(node, least, most)
  local args = node.template or {}
  if #args < least or #args > most then
    local wanted = least == most and least or least .. " or " .. most
    fail("'%s' takes %s template arguments, not %d", node.name, wanted, #args)
  end
  return table.unpack(args)
end

---The type that a predeclared name stands for, if it is the name of one.
---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Type?
function type_names.predeclared(context, node)
  local name = node.name
  local make, suffix = type_names.shape(name)
  if SCALARS[name] or suffix then
    template_args(node, 0, 0)
    local scalar = type_names.scalar(context, suffix or name)
    return make and make(scalar) or scalar
  elseif make or name == "atomic" then
    return (make or types.atomic)(type_names.resolve(context, template_args(node, 1, 1)))
  elseif name == "array" then
    local element, count = template_args(node, 1, 2)
    return types.array(
      type_names.resolve(context, element),
      count and type_names.integer(context, count, "an array's size", 1)
    )
  elseif name == "ptr" then
    local space_node, element, access_node = template_args(node, 2, 3)
    local space, access = type_names.address_space(space_node, access_node)
    return types.pointer(space, type_names.resolve(context, element), access)
  end
end

---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Type
function type_names.resolve(context, node)
  context.line = node.line
  if node.kind ~= "name" then fail "expected a type" end
  local symbol = context:lookup(node.name)
  if symbol then
    template_args(node, 0, 0)
    return symbol.type or fail("'%s' is not a type", node.name)
  end
  return type_names.predeclared(context, node) or type_names.unknown(node.name)
end

return type_names
