-- Writes GLSL's `main`: it zeroes workgroup memory, and calls the entry point with its built-in
-- values.

local constants = require "bindings.vulkan.wgsl.model.constants"
local errors = require "bindings.vulkan.wgsl.common.errors"
local functions = require "bindings.vulkan.wgsl.program.functions"
local lists = require "bindings.vulkan.wgsl.common.lists"
local type_names = require "bindings.vulkan.wgsl.model.type_names"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"
local variables = require "bindings.vulkan.wgsl.program.variables"

local uvec3 = types.vector(types.u32, 3)
local BUILTIN_VALUES = {
  global_invocation_id = { uvec3, "gl_GlobalInvocationID" },
  local_invocation_id = { uvec3, "gl_LocalInvocationID" },
  local_invocation_index = { types.u32, "gl_LocalInvocationIndex" },
  workgroup_id = { uvec3, "gl_WorkGroupID" },
  num_workgroups = { uvec3, "gl_NumWorkGroups" },
  subgroup_invocation_id = { types.u32, "gl_SubgroupInvocationID" },
  subgroup_size = { types.u32, "gl_SubgroupSize" },
  subgroup_id = { types.u32, "gl_SubgroupID" },
  num_subgroups = { types.u32, "gl_NumSubgroups" },
}

---The GLSL for an input of the entry point: a built-in value, or a struct of them.
---@param context wgsl.Context
---@param name string
---@param type wgsl.Type
---@param builtin? wgsl.Node
---@return string
local function input(context, name, type, builtin)
  if not builtin and type.members then
    local parts = lists.map(
      type.members,
      function(member) return input(context, member.name, member.type, member.builtin) end
    )
    return values.compose(type, parts)
  elseif not builtin then
    return errors.fail("'%s' is an input of an entry point, and needs @builtin", name)
  end
  local known = BUILTIN_VALUES[builtin.name]
  if not known then
    errors.fail_at(builtin.line, "@builtin(%s) is not supported", builtin.name or "...")
  elseif known[1] ~= type then
    errors.fail_at(builtin.line, "%s is %s, not %s", builtin.name, known[1].name, type.name)
  elseif builtin.name:find "subgroup" then
    context.extensions.GL_KHR_shader_subgroup_basic = true
  end
  return known[2]
end

---Zeroes memory, with the elements of its arrays shared out among the workgroup's invocations.
---@param context wgsl.Context
---@param type wgsl.Type
---@param path string GLSL in which each "#" stands for an index
---@param counts integer[] the range of each index
---@param invocations integer
local function zero(context, type, path, counts, invocations)
  if type.kind == "array" then
    local nested = { table.unpack(counts) }
    nested[#nested + 1] = type.count
    return zero(context, type.element, path .. "[#]", nested, invocations)
  elseif type.members then
    for _, member in ipairs(type.members) do
      zero(context, member.type, path .. "." .. member.glsl, counts, invocations)
    end
    return
  end
  local total, position = 1, 0
  for _, count in ipairs(counts) do
    total = total * count
  end
  local stride = total
  local target = path:gsub("#", function()
    position = position + 1
    stride = stride // counts[position]
    return ("i / %du %% %du"):format(stride, counts[position])
  end)
  type = type.kind == "atomic" and type.element or type
  local value = values.code(context, { type = type, const = constants.zero(type) })
  local loop = "for (uint i = gl_LocalInvocationIndex; i < %du; i += %du) %s = %s;"
  context:emit(loop, total, invocations, target, value)
end

---@param context wgsl.Context
---@param fn wgsl.Function
return function(context, fn)
  local size = lists.build(3, function(axis)
    local node = fn.attributes.workgroup_size[axis]
    return node and type_names.integer(context, node, "@workgroup_size", 1) or 1
  end)
  local args = lists.map(fn.node.parameters, function(parameter, index)
    context.line = parameter.line
    local builtin, type = variables.attributes(parameter, "builtin").builtin, fn.parameters[index]
    return { type = type, code = input(context, parameter.name, type, builtin and builtin[1]) }
  end)
  local call, main = {}, {}
  context.line = fn.node.line
  context:into(call, function() functions.call(context, fn, args) end)
  context:into(main, function()
    local layout = "layout(local_size_x = %d, local_size_y = %d, local_size_z = %d) in;"
    context:emit(layout, table.unpack(size))
    context:emit "void main() {"
    for _, variable in ipairs(context.workgroup_variables) do
      zero(context, variable.type, values.code(context, variable), {}, size[1] * size[2] * size[3])
    end
    if #context.workgroup_variables > 0 then context:emit "barrier();" end
    table.insert(main, call)
    context:emit "}"
  end)
  table.insert(context.globals, main)
end
