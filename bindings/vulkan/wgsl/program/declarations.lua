-- Translates a module's declarations to symbols, and writes the GLSL of structs and variables.

local constants = require "bindings.vulkan.wgsl.model.constants"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local functions = require "bindings.vulkan.wgsl.program.functions"
local lists = require "bindings.vulkan.wgsl.common.lists"
local structs = require "bindings.vulkan.wgsl.model.structs"
local type_names = require "bindings.vulkan.wgsl.model.type_names"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"
local variables = require "bindings.vulkan.wgsl.program.variables"

---@type table<string, fun(context: wgsl.Context, node: wgsl.Node): wgsl.Symbol>
local declarations = {}

function declarations.alias(context, node)
  variables.attributes(node, "")
  return { type = type_names.resolve(context, node.type) }
end

function declarations.const(context, node)
  variables.attributes(node, "")
  return { value = variables.constant(context, node) }
end

---@param name string
---@param given any
---@param scalar wgsl.Type
---@return any
local function overriding_constant(name, given, scalar)
  local number = ({ ["true"] = 1, ["false"] = 0 })[tostring(given)] or tonumber(given) ---@type any
  if number and scalar.class == "int" then number = math.tointeger(number) end
  if not number then
    fail("override '%s' is %s, and cannot be %s", name, scalar.name, tostring(given))
  end
  local from = scalar.class == "int" and types.abstract_int or types.abstract_float
  return constants.cast(number, from, scalar)
end

-- The values of overrides are known by now, so they are constants. They are set by name alone.
function declarations.override(context, node)
  variables.integer_attribute(context, variables.attributes(node, "id"), "id", 0)
  local value = variables.constant(context, node)
  local given = context.overrides[node.name]
  if value.type.kind ~= "scalar" then
    fail("override '%s' must be a scalar, not %s", node.name, value.type.name)
  elseif given ~= nil then
    value = { type = value.type, const = overriding_constant(node.name, given, value.type) }
  elseif not node.value then
    local message = "override '%s' has no default: give it a value in `defines`"
    error { message = message:format(node.name), only_if_used = true }
  end
  return { value = value }
end

function declarations.struct(context, node)
  variables.attributes(node, "")
  local seen, taken = {}, {}
  local members = lists.map(node.members, function(member)
    local attributes = variables.attributes(member, "size align builtin")
    local type = type_names.resolve(context, member.type)
    seen[member.name] = seen[member.name] and fail("member '%s' is declared twice", member.name)
      or true
    return {
      name = member.name,
      glsl = context:unique(member.name, taken),
      type = type,
      line = member.line,
      size = variables.integer_attribute(context, attributes, "size", 1),
      align = variables.integer_attribute(context, attributes, "align", 1),
      builtin = attributes.builtin and attributes.builtin[1],
    }
  end)
  if #members == 0 then fail("struct '%s' needs at least one member", node.name) end
  local struct = structs.new(node.name, context:unique(node.name), members)
  -- GLSL allows a runtime-sized array only directly in a buffer's block.
  if not struct.runtime_sized then
    context:emit_global("struct %s { %s };", struct.glsl, structs.body(struct))
  end
  return { type = struct }
end

function declarations.fn(context, node)
  local fn = functions.declare(context, node)
  local function call(args)
    if fn.attributes.compute then fail("the entry point '%s' cannot be called", node.name) end
    return functions.call(context, fn, args)
  end
  return { call = call, must_use = fn.attributes.must_use ~= nil, fn = fn }
end

---The layout qualifier that says where a buffer or the push constants are bound.
---@param context wgsl.Context
---@param node wgsl.Node
---@param space string
---@return string
local function binding_of(context, node, space)
  if space == "push_constant" then
    variables.attributes(node, "")
    return space
  end
  local attributes = variables.attributes(node, "group binding")
  local group = variables.integer_attribute(context, attributes, "group", 0)
  local binding = variables.integer_attribute(context, attributes, "binding", 0)
  if not group or not binding then fail("'%s' needs @group and @binding", node.name) end
  return ("set = %d, binding = %d"):format(group, binding)
end

---@param context wgsl.Context
---@param node wgsl.Node
---@param type wgsl.Type
---@param variable wgsl.Variable
local function write_block(context, node, type, variable)
  if type.has_bool then
    fail("'%s' cannot hold bool, which has no layout in a buffer: use u32", node.name)
  end
  local binding = binding_of(context, node, variable.space)
  local keyword = variable.space ~= "storage" and "uniform"
    or (variable.access == "read" and "readonly buffer" or "buffer")
  local fields = type.members and type.runtime_sized and structs.body(type) .. " } %s;"
    or type.glsl .. " %s; };"
  -- This lets uniforms take std430, which is WGSL's layout.
  context.extensions.GL_EXT_scalar_block_layout = true
  local head = ("layout(std430, %s) %s %s"):format(binding, keyword, context:unique(node.name))
  local written = context:emit_global("%s { " .. fields, head, variable.glsl)
  table.insert(context.resources, { node = node, binding = binding, written = written })
end

function declarations.var(context, node)
  if not node.template or #node.template == 0 or #node.template > 2 then
    -- Textures and samplers come this way, and their types say more than the missing space.
    local type = node.type and type_names.resolve(context, node.type)
    fail(
      "'%s' needs an address space, as in var<private> x: %s",
      node.name,
      (type or types.f32).name
    )
  end
  local space, access = type_names.address_space(table.unpack(node.template))
  local variable = { name = node.name, space = space, access = access }
  variable.glsl = context:unique(node.name)
  if space == "private" then
    variables.attributes(node, "")
    local value = variables.constant(context, node)
    context:emit_global("%s %s = %s;", value.type.glsl, variable.glsl, values.code(context, value))
    return { value = variables.reference(value.type, variable) }
  elseif space == "function" then
    fail("var<function> '%s' must be declared in a function", node.name)
  elseif node.value or not node.type then
    fail("var<%s> '%s' needs a type, and takes no value", space, node.name)
  end
  local type = type_names.resolve(context, node.type)
  if
    type.kind == "pointer"
    or (type.runtime_sized and space ~= "storage")
    or (type.has_atomic and access == "read")
  then
    fail("%s cannot be kept in %s memory with access '%s'", type.name, space, access)
  end
  local reference = variables.reference(type, variable)
  if space == "workgroup" then
    variables.attributes(node, "")
    context:emit_global("shared %s %s;", type.glsl, variable.glsl)
    table.insert(context.workgroup_variables, reference)
  else
    write_block(context, node, type, variable)
  end
  return { value = reference }
end

return declarations
