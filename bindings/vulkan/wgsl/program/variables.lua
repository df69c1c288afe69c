-- What declarations of values share, in a function and at module scope: the type, the first value
-- and attributes.

local constants = require "bindings.vulkan.wgsl.model.constants"
local errors = require "bindings.vulkan.wgsl.common.errors"
local lists = require "bindings.vulkan.wgsl.common.lists"
local type_names = require "bindings.vulkan.wgsl.model.type_names"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

local fail = errors.fail
local variables = {}

local ARGUMENT_COUNTS = { compute = { 0, 0 }, must_use = { 0, 0 }, workgroup_size = { 1, 3 } }

---Indexes a node's attributes by name, and refuses any that are not listed.
---@param node wgsl.Node
---@param allowed string
---@return table<string, wgsl.Node[]> arguments
function variables.attributes(node, allowed)
  local found, known = {}, lists.set(allowed)
  for _, attribute in ipairs(node.attributes) do
    local name, line = attribute.name, attribute.line
    local least, most = table.unpack(ARGUMENT_COUNTS[name] or { 1, 1 })
    if name == "vertex" or name == "fragment" or name == "location" then
      errors.fail_at(line, "@%s is not supported: only compute shaders are", name)
    elseif not known[name] then
      errors.fail_at(line, "@%s is not supported here", name)
    elseif found[name] then
      errors.fail_at(line, "@%s is given twice", name)
    elseif #attribute.args < least or #attribute.args > most then
      errors.fail_at(line, "@%s cannot take %d arguments", name, #attribute.args)
    end
    found[name] = attribute.args
  end
  return found
end

---The value of an attribute that takes one integer, if the attribute is there.
---@param context wgsl.Context
---@param attributes table<string, wgsl.Node[]>
---@param name string
---@param least integer
---@return integer?
function variables.integer_attribute(context, attributes, name, least)
  return attributes[name] and type_names.integer(context, attributes[name][1], "@" .. name, least)
end

---A declaration's first value, converted to its type; zero where none is written. Only that of a
---`const` stays abstract.
---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value
function variables.first_value(context, node)
  local type = node.type and type_names.resolve(context, node.type)
  local value = node.value and context:evaluate(node.value)
  context.line = node.line
  type = type or value and (node.kind == "const" and value.type or types.concrete(value.type))
  if not type then
    fail("'%s' needs a type or a value", node.name)
  elseif not types.constructible(type) and not (node.kind == "let" and type.kind == "pointer") then
    fail("'%s' cannot be of type %s here", node.name, type.name)
  end
  value = value or { type = type, const = constants.zero(type) }
  return values.convert(value, type, ("the value of '%s'"):format(node.name))
end

---Like `first_value`, where the value must be known before the shader runs.
---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value
function variables.constant(context, node)
  local value = variables.first_value(context, node)
  if not values.is_const(value) then
    fail("the value of '%s' must be a constant expression", node.name)
  end
  return value
end

---@param context wgsl.Context
---@param node wgsl.Node
function variables.const_assert(context, node)
  local holds = values.convert(context:evaluate(node.value), types.bool, "an assertion").const
  if not holds then
    fail(holds == nil and "const_assert needs a constant expression" or "const_assert failed")
  end
end

---A reference to the whole of a variable.
---@param type wgsl.Type
---@param variable wgsl.Variable
---@return wgsl.Value
function variables.reference(type, variable)
  return { type = type, place = { variable = variable, steps = {} } }
end

return variables
