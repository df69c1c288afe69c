-- User functions. GLSL has no pointers: one to a local variable becomes an `inout` parameter, and
-- for one to a module's variable the function is written anew, with the path to it built in.

local blocks = require "bindings.vulkan.wgsl.program.blocks"
local errors = require "bindings.vulkan.wgsl.common.errors"
local lists = require "bindings.vulkan.wgsl.common.lists"
local type_names = require "bindings.vulkan.wgsl.model.type_names"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"
local variables = require "bindings.vulkan.wgsl.program.variables"

local fail = errors.fail

---@class wgsl.Function
---@field node wgsl.Node
---@field attributes table<string, wgsl.Node[]>
---@field parameters wgsl.Type[]
---@field result? wgsl.Type
---@field checked? boolean its body has been translated

local functions = {}

---Gives a parameter its value inside the function, and appends its GLSL declarations.
---@param context wgsl.Context
---@param name string
---@param type wgsl.Type
---@param place? wgsl.Place where a pointer argument points
---@param declarations string[]
---@return wgsl.Value
local function receive(context, name, type, place, declarations)
  local function declare(qualifier, held)
    local glsl = context:unique(name)
    declarations[#declarations + 1] = ("%s%s %s"):format(qualifier, held.glsl, glsl)
    return { type = held, code = glsl, stable = true }
  end
  if type.kind ~= "pointer" then
    return declare("", type)
  elseif type.space == "function" or not place then
    local glsl = declare("inout ", type.element).code
    local variable = { name = name, glsl = glsl, space = type.space, access = type.access }
    return variables.reference(type, variable)
  end
  local steps = lists.map(
    place.steps,
    function(step) return step.type and declare("", step.type) or step end
  )
  return { type = type, place = { variable = place.variable, steps = steps } }
end

---Writes a function for these arguments. Without any, it is only checked.
---@param context wgsl.Context
---@param fn wgsl.Function
---@param args wgsl.Value[]
---@return { glsl: string, received: wgsl.Value[] }
function functions.write(context, fn, args)
  local node, declarations, body = fn.node, {}, {}
  if context.in_progress[fn] then
    fail("'%s' calls itself, and WGSL has no recursion", node.name)
  end
  context.in_progress[fn] = true
  local instance = { glsl = context:unique(node.name), received = {} }
  context:at_module_scope(node.line, function()
    context.scope = { names = {}, visible = {} }
    context.lines = body
    for index, parameter in ipairs(node.parameters) do
      local place = args[index] and args[index].place
      local value = receive(context, parameter.name, fn.parameters[index], place, declarations)
      context:define(parameter.name, { value = value })
      instance.received[index] = value
    end
    local frame = { kind = "function", result = fn.result }
    if blocks.sequence(context, node.body, frame) and fn.result then
      errors.fail_at(node.line, "'%s' can reach its end without returning a value", node.name)
    end
    context.line = node.line
    local result = fn.result and fn.result.glsl or "void"
    context:emit_global("%s %s(%s) {", result, instance.glsl, table.concat(declarations, ", "))
    table.insert(context.globals, body)
    context:emit_global "}"
  end)
  context.in_progress[fn], fn.checked = nil, true
  return instance
end

---Passes on which local variables the callee writes. Copying in and out equals a pointer only if
---no written variable is passed twice, which WGSL forbids too.
---@param name string
---@param args wgsl.Value[]
---@param received wgsl.Value[]
local function note_writes(name, args, received)
  local passed = {}
  for index, arg in ipairs(args) do
    if arg.type.space == "function" then
      local variable, writes = arg.place.variable, received[index].place.variable.written == true
      if passed[variable] ~= nil and (passed[variable] or writes) then
        fail("'%s' gets two pointers into '%s', and writes through one", name, variable.name)
      end
      passed[variable], variable.written = writes, variable.written or writes
    end
  end
end

---Makes the constant indices of a pointer into a module's variable arguments like the others, so
---that `f(&a[0])` and `f(&a[1])` share one function.
---@param arg wgsl.Value
---@return wgsl.Value
local function with_indices_passed(arg)
  if not arg.place or arg.type.space == "function" then return arg end
  local steps = lists.map(arg.place.steps, function(step)
    local index = type(step) == "string" and step:match "^%[(%d+)%]$"
    return index and { type = types.i32, code = index, stable = true } or step
  end)
  return { type = arg.type, place = { variable = arg.place.variable, steps = steps } }
end

---@param context wgsl.Context
---@param fn wgsl.Function
---@param args wgsl.Value[]
---@return wgsl.Value?
function functions.call(context, fn, args)
  local name, codes = fn.node.name, {}
  if #args ~= #fn.parameters then
    fail("'%s' takes %d arguments, not %d", name, #fn.parameters, #args)
  end
  args = lists.map(args, with_indices_passed)
  local paths = lists.join(args, function(arg, index)
    arg = values.convert(arg, fn.parameters[index], ("argument %d of '%s'"):format(index, name))
    if not arg.place or arg.type.space == "function" then
      codes[#codes + 1] = values.code(context, arg.place and values.pin(context, arg) or arg)
      return ""
    end
    return arg.place.variable.glsl
      .. lists.join(arg.place.steps, function(step)
        codes[#codes + 1] = step.code
        return step.type and step.type.name or step
      end)
  end)
  local instance = context:once(
    ("fn %s(%s)"):format(name, paths),
    function() return functions.write(context, fn, args) end
  )
  note_writes(name, args, instance.received)
  return values.effect(
    context,
    fn.result,
    ("%s(%s)"):format(instance.glsl, table.concat(codes, ", "))
  )
end

---Reads a function's signature.
---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Function
function functions.declare(context, node)
  local attributes = variables.attributes(node, "compute workgroup_size must_use")
  if (attributes.compute == nil) ~= (attributes.workgroup_size == nil) then
    fail("'%s' needs both @compute and @workgroup_size, or neither", node.name)
  end
  local parameters = lists.map(node.parameters, function(parameter)
    variables.attributes(parameter, attributes.compute and "builtin" or "")
    local type = type_names.resolve(context, parameter.type)
    if type.kind ~= "pointer" and not types.constructible(type) then
      fail("parameter '%s' cannot be of type %s: pass a pointer", parameter.name, type.name)
    end
    return type
  end)
  if node.result then variables.attributes(node.result, "") end
  local result = node.result and type_names.resolve(context, node.result)
  if result and (attributes.compute or not types.constructible(result)) then
    fail("'%s' cannot return %s", node.name, result.name)
  end
  return { node = node, attributes = attributes, parameters = parameters, result = result }
end

return functions
