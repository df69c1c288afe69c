-- Translates a parsed module. Declarations may come in any order, so each is translated when it
-- is first used, starting from the entry point; the rest are only checked.

local declarations = require "bindings.vulkan.wgsl.program.declarations"
local entry = require "bindings.vulkan.wgsl.program.entry"
local errors = require "bindings.vulkan.wgsl.common.errors"
local functions = require "bindings.vulkan.wgsl.program.functions"
local lists = require "bindings.vulkan.wgsl.common.lists"
local variables = require "bindings.vulkan.wgsl.program.variables"

local fail_at = errors.fail_at

local FEATURES = {
  enable = lists.set "f16 subgroups",
  requires = lists.set [[packed_4x8_integer_dot_product unrestricted_pointer_parameters
    pointer_composite_access uniform_buffer_standard_layout subgroup_id immediate_address_space]],
}

---Reads the directives, and makes the module's names known to the context.
---@param context wgsl.Context
---@param nodes wgsl.Node[]
local function index(context, nodes)
  local named, symbols = {}, {}
  for _, node in ipairs(nodes) do
    for _, feature in ipairs(node.features or {}) do
      if not FEATURES[node.kind][feature.name] then
        fail_at(feature.line, "'%s %s' is not supported", node.kind, feature.name)
      end
      context.enabled[feature.name] = true
    end
    if named[node.name] then
      fail_at(node.line, "'%s' is already declared on line %d", node.name, named[node.name].line)
    elseif node.name then
      named[node.name] = node
    end
  end
  function context.module_symbol(name)
    local node = named[name]
    if node and not symbols[name] then
      if context.in_progress[node] then errors.fail("'%s' is defined in terms of itself", name) end
      context.in_progress[node] = true
      symbols[name] = context:at_module_scope(
        node.line,
        function() return declarations[node.kind](context, node) end
      )
    end
    return symbols[name]
  end
end

---@param node wgsl.Node
---@param name string
---@return wgsl.Node?
local function attribute(node, name)
  for _, found in ipairs(node.attributes) do
    if found.name == name then return found end
  end
end

---@param nodes wgsl.Node[]
---@param overrides table<string, any>
local function check_override_names(nodes, overrides)
  local known = {}
  for _, node in ipairs(nodes) do
    if node.kind == "override" then known[node.name] = true end
  end
  for name in pairs(overrides) do
    if not known[name] then
      fail_at(0, "`defines` sets '%s', but the shader has no such override", name)
    end
  end
end

---Checks every declaration, whether the entry point uses it or not.
---@param context wgsl.Context
---@param nodes wgsl.Node[]
local function check_all(context, nodes)
  for _, node in ipairs(nodes) do
    context.scope, context.line, context.in_progress = nil, node.line, {}
    local ok, problem = pcall(function()
      local symbol = node.name and context.module_symbol(node.name)
      if node.kind == "const_assert" then
        variables.const_assert(context, node)
      elseif symbol and symbol.fn and not symbol.fn.checked then
        functions.write(context, symbol.fn, {})
      end
    end)
    if not ok and not (type(problem) == "table" and problem.only_if_used) then error(problem, 0) end
  end
end

---@param context wgsl.Context
---@param nodes wgsl.Node[]
---@param wanted? string
---@return wgsl.Node chosen
---@return boolean is_the_only_one
local function choose_entry(context, nodes, wanted)
  local names, chosen = {}, nil
  for _, node in ipairs(nodes) do
    if node.kind == "fn" and attribute(node, "compute") then
      names[#names + 1] = node.name
      chosen = (node.name == wanted or not wanted) and node or chosen
    end
  end
  local all = table.concat(names, ", ")
  if #names == 0 then
    check_all(context, nodes)
    fail_at(0, "the shader has no @compute function")
  elseif not chosen then
    fail_at(0, "the shader has no entry point '%s', only: %s", wanted, all)
  elseif not wanted and #names > 1 then
    fail_at(0, "the shader has several entry points: choose one of %s with `name`", all)
  end
  return assert(chosen), #names == 1
end

---@param context wgsl.Context
local function finish_resources(context)
  local holders = {}
  for _, resource in ipairs(context.resources) do
    local holder, node = holders[resource.binding], resource.node
    if holder then
      local what = resource.binding == "push_constant" and "push constants" or "at one binding"
      fail_at(node.line, "'%s' and '%s' are both %s", holder.name, node.name, what)
    end
    holders[resource.binding] = node
    -- Coherent buffers are slower, and only a shader with a storage barrier can tell.
    if context.syncs_storage then
      resource.written.text = resource.written.text:gsub("%) buffer ", ") coherent buffer ")
    end
  end
end

---Flattens the lines. `#line` makes the GLSL compiler's own errors point at the WGSL.
---@param context wgsl.Context
---@return string
local function render(context)
  local out, depth = {}, 0
  for name in pairs(context.extensions) do
    out[#out + 1] = ("#extension %s : require"):format(name)
  end
  table.sort(out)
  table.insert(out, 1, "#version 450")
  local function write(lines)
    if lines.text then
      depth = depth - (lines.text == "}" and 1 or 0)
      out[#out + 1] = lines.line and "#line " .. lines.line
      out[#out + 1] = ("  "):rep(math.min(depth, 16)) .. lines.text
      depth = depth + (lines.text:find "{$" and 1 or 0)
    end
    for _, inner in ipairs(lines) do
      write(inner)
    end
  end
  write(context.globals)
  return table.concat(out, "\n") .. "\n"
end

---@param context wgsl.Context
---@param nodes wgsl.Node[]
---@param entry_name? string
---@return string glsl
return function(context, nodes, entry_name)
  index(context, nodes)
  check_override_names(nodes, context.overrides)
  local chosen, is_the_only_one = choose_entry(context, nodes, entry_name)
  entry(context, context.module_symbol(chosen.name).fn)
  -- As in GLSL, a lone entry point takes every buffer that is declared, used or not.
  for _, node in ipairs(is_the_only_one and nodes or {}) do
    if node.kind == "var" and attribute(node, "binding") then context.module_symbol(node.name) end
  end
  finish_resources(context)
  context.extensions.GL_EXT_shader_explicit_arithmetic_types_float16 = context.enabled.f16
  local glsl = render(context)
  check_all(context, nodes)
  return glsl
end
