-- Evaluates expression nodes to values, in WGSL's order: left to right, with short circuits.

local access = require "bindings.vulkan.wgsl.model.access"
local builtins = require "bindings.vulkan.wgsl.builtins"
local constants = require "bindings.vulkan.wgsl.model.constants"
local constructors = require "bindings.vulkan.wgsl.expressions.constructors"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local operators = require "bindings.vulkan.wgsl.expressions.operators"
local type_names = require "bindings.vulkan.wgsl.model.type_names"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

local expressions = {}

---@type table<string, fun(context: wgsl.Context, node: wgsl.Node): wgsl.Value>
local kinds = {}

-- Each operation copies the code of its operands, and GLSL's parser nests as deep as that code.
local LONGEST_CODE = 1000

---Moves long code into a variable. That counts as an effect, which keeps its statement in place.
---@param context wgsl.Context
---@param value wgsl.Value
---@return wgsl.Value
local function shortened(context, value)
  if not value.code or #value.code <= LONGEST_CODE then return value end
  return assert(values.effect(context, value.type, value.code))
end

---Evaluates a node, and leaves a reference unread.
---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value
function expressions.reference(context, node)
  context.line = node.line
  return shortened(context, kinds[node.kind](context, node))
end

---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value
function expressions.evaluate(context, node)
  return values.load(context, expressions.reference(context, node))
end

---Evaluates nodes that come after the values in `list`, and appends their values to it. Where one
---has side effects, the values before it are saved first.
---@param context wgsl.Context
---@param list wgsl.Value[]
---@param nodes wgsl.Node[]
---@return wgsl.Value[] list
function expressions.extend(context, list, nodes)
  local line, saved = context.line, 0
  for _, node in ipairs(nodes) do
    local before, effects = context:keep_place(), context.effects
    local value = expressions.evaluate(context, node)
    if context.effects ~= effects then
      context:into(before, function()
        for index = saved + 1, #list do
          list[index] = values.pin(context, list[index])
        end
      end)
      saved = #list
    end
    list[#list + 1] = value
  end
  context.line = line
  return list
end

---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value
function expressions.condition(context, node)
  return values.convert(expressions.evaluate(context, node), types.bool, "a condition")
end

function kinds.bool(_, node) return { type = types.bool, const = node.value } end

function kinds.int(_, node)
  local digits, suffix = node.text:match "^(.-)([iu]?)$"
  local type = types[suffix .. "32"] or types.abstract_int
  local number = tonumber(digits)
  -- Lua turns a long decimal into a float, but wraps a long hexadecimal.
  local too_long = math.type(number) == "float" or #(digits:match "^0[xX]0*(.*)" or "") > 16
  if too_long or number < 0 or number > type.max then
    fail("%s does not fit %s", node.text, type.name)
  end
  return { type = type, const = number }
end

function kinds.float(context, node)
  local is_bare_hex = node.text:find "^0[xX][^pP]*$"
  local digits, suffix = node.text:match(is_bare_hex and "^(.*)()$" or "^(.-)([fh]?)$")
  local name = suffix == "f" and "f32" or suffix == "h" and "f16" or "abstract_float"
  local type = type_names.scalar(context, name)
  return { type = type, const = constants.fit(tonumber(digits) or math.huge, type) }
end

function kinds.name(context, node)
  local symbol = context:lookup(node.name)
  if symbol and symbol.value and not node.template then
    return symbol.value
  elseif symbol and symbol.value then
    fail("'%s<...>' reads as a template: put the comparison in parentheses", node.name)
  elseif symbol or builtins.exists(node.name) or type_names.predeclared(context, node) then
    fail("'%s' is not a value", node.name)
  end
  return type_names.unknown(node.name)
end

function kinds.unary(context, node)
  local operand = expressions.reference(context, node.operand)
  context.line = node.line
  if node.op == "&" then
    return access.address(operand)
  elseif node.op == "*" then
    return access.dereference(operand)
  end
  return operators.unary(context, node.op, values.load(context, operand))
end

---Applies an operator to the value on its left.
---@type table<string, fun(context: wgsl.Context, node: wgsl.Node, left: wgsl.Value): wgsl.Value>
local links = {}

function links.binary(context, node, left)
  context.line = node.line
  local operands = expressions.extend(context, { left }, { node.right })
  return operators.binary(context, node.op, operands[1], operands[2])
end

function links.logical(context, node, left)
  left = values.convert(left, types.bool, "a condition")
  local right_lines, effects = {}, context.effects
  local right = context:into(
    right_lines,
    function() return expressions.condition(context, node.right) end
  )
  if left.const == (node.op == "||") then
    return left
  elseif context.effects ~= effects then
    local result = context:declare(types.bool, "t", values.code(context, left))
    context:emit("if (%s%s) {", node.op == "||" and "!" or "", result)
    table.insert(context.lines, right_lines)
    context:emit("%s = %s;", result, values.code(context, right))
    context:emit "}"
    return { type = types.bool, code = result, stable = true }
  elseif values.is_const(left) then
    return right
  end
  return values.apply(context, "($1 " .. node.op .. " $2)", types.bool, { left, right })
end

-- A loop, since `a + b + ...` may be longer than the stack is deep.
function kinds.binary(context, node)
  local chain = {}
  while links[node.kind] do
    chain[#chain + 1] = node
    node = node.left
  end
  local value = expressions.evaluate(context, node)
  for index = #chain, 1, -1 do
    local link = chain[index]
    value = shortened(context, links[link.kind](context, link, value))
  end
  return value
end

kinds.logical = kinds.binary

function kinds.index(context, node)
  local base = expressions.reference(context, node.base)
  local operands = expressions.extend(context, { base }, { node.index })
  return access.index(context, operands[1], operands[2])
end

function kinds.member(context, node)
  local base = expressions.reference(context, node.base)
  context.line = node.line
  return access.member(context, base, node.name)
end

---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value? result
---@return boolean? must_use
function expressions.call(context, node)
  local callee = node.callee
  local symbol = context:lookup(callee.name)
  local is_builtin = not symbol and builtins.exists(callee.name)
  local is_inferred = not symbol and not callee.template and constructors.infers(callee.name)
  local type
  if not (is_builtin or is_inferred or symbol and symbol.call and not callee.template) then
    type = type_names.resolve(context, callee)
  end
  local args = expressions.extend(context, {}, node.args)
  if is_builtin then
    local template = lists.map(
      callee.template or {},
      function(argument) return type_names.resolve(context, argument) end
    )
    return builtins.call(context, callee.name, args, template)
  elseif symbol and symbol.call then
    return symbol.call(args), symbol.must_use
  end
  return constructors.construct(context, type or constructors.infer(callee.name, args), args), true
end

function kinds.call(context, node)
  return expressions.call(context, node) or fail("'%s' returns no value", node.callee.name)
end

return expressions
