-- Translates statements. Each tells whether control can pass on to the next one.

local access = require "bindings.vulkan.wgsl.model.access"
local blocks = require "bindings.vulkan.wgsl.program.blocks"
local branches = require "bindings.vulkan.wgsl.program.branches"
local expressions = require "bindings.vulkan.wgsl.expressions"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local operators = require "bindings.vulkan.wgsl.expressions.operators"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"
local variables = require "bindings.vulkan.wgsl.program.variables"

local statements = {}

---@type table<string, fun(context: wgsl.Context, node: wgsl.Node, frame: wgsl.Frame): boolean?>
local kinds = {}

---@param context wgsl.Context
---@param node wgsl.Node
---@param frame wgsl.Frame
---@return boolean passes_on
function statements.execute(context, node, frame)
  context.line = node.line
  return kinds[node.kind](context, node, frame) ~= false
end

function kinds.block(context, node, frame) return blocks.write(context, "", node.body, frame) end

kinds["if"] = branches.chain
kinds.switch = branches.switch

function kinds.const(context, node)
  context:define(node.name, { value = variables.constant(context, node) })
end

function kinds.let(context, node)
  local value = variables.first_value(context, node)
  context:define(node.name, { value = values.pin(context, value, node.name) })
end

function kinds.var(context, node)
  if node.template and (#node.template ~= 1 or node.template[1].name ~= "function") then
    fail("'%s' must be declared outside functions, or as a plain 'var'", node.name)
  end
  local value = variables.first_value(context, node)
  local glsl = context:declare(value.type, node.name, values.code(context, value))
  local variable = { name = node.name, glsl = glsl, space = "function", access = "read_write" }
  context:define(node.name, { value = variables.reference(value.type, variable) })
end

kinds.const_assert = variables.const_assert

function kinds.phony(context, node) expressions.evaluate(context, node.value) end

function kinds.call(context, node)
  local _, must_use = expressions.call(context, node)
  if must_use then fail("the result of '%s' must be used", node.callee.name) end
end

function kinds.assign(context, node)
  local target = expressions.reference(context, node.target)
  access.check_writable(target)
  if node.value.implied_by and target.type.class ~= "int" then
    fail("'%s' needs i32 or u32, not %s", node.value.implied_by, target.type.name)
  end
  local before = { target, node.op and values.load(context, target) }
  local operands = expressions.extend(context, before, { node.value })
  local value = operands[#operands]
  if node.op then value = operators.binary(context, node.op, operands[2], value) end
  access.store(context, operands[1], value)
end

---A loop in any of its forms. `finish` writes what runs between one turn and the next.
---@param context wgsl.Context
---@param node wgsl.Node
---@param loop wgsl.Frame
---@param finish fun()
local function general_loop(context, node, loop, finish)
  -- GLSL's `continue` goes to the top, so that is where the end of a turn must then be, and the
  -- body's variables must outlive the turn for it to see them.
  local outside = node.has_continue and context:keep_place() or nil
  local started = outside and context:declare(types.bool, "started", "false")
  local opening = started and ("for (;; %s = true) "):format(started) or "for (;;) "
  blocks.braces(context, opening, function()
    local top = context:keep_place()
    if node.condition then
      context:emit("if (!%s) break;", blocks.condition(context, node.condition))
    end
    if node.kind == "loop" then
      loop.scope = context.scope
      blocks.sequence(context, node.body, loop)
      loop.scope.in_continuing = true
    else
      blocks.write(context, "", node.body, loop)
    end
    local guard = started and ("if (%s) "):format(started) or ""
    local place = started and top or context.lines
    context:into(place, function() blocks.braces(context, guard, finish) end)
  end, outside)
end

function kinds.loop(context, node, frame)
  local loop = { kind = "loop", outer = frame }
  local continuing = node.continuing or { body = {} }
  general_loop(context, node, loop, function()
    blocks.sequence(context, continuing.body, { kind = "continuing", outer = loop })
    if continuing.exit then
      context:emit("if (%s) break;", blocks.condition(context, continuing.exit.condition))
      loop.broken = true
    end
  end)
  return loop.broken == true
end

---GLSL's own `for`, which drivers unroll best, where the header needs no statements of its own.
---@param context wgsl.Context
---@param node wgsl.Node
---@param loop wgsl.Frame
---@return string?
local function plain_header(context, node, loop)
  local lines, effects = {}, context.effects
  local test = context:into(lines, function()
    if node.update then context:execute(node.update, loop) end
    return node.condition and blocks.condition(context, node.condition) or ""
  end)
  local written = {}
  for _, line in ipairs(lines) do
    written[#written + 1] = line.text
  end
  if context.effects == effects and #written <= 1 then
    return ("for (; %s; %s) "):format(test, (written[1] or ""):sub(1, -2))
  end
end

kinds["for"] = function(context, node, frame)
  local loop = { kind = "loop", outer = frame }
  blocks.braces(context, "", function()
    blocks.sequence(context, { node.start }, frame)
    local header = plain_header(context, node, loop)
    if header then
      blocks.write(context, header, node.body, loop)
    else
      general_loop(
        context,
        node,
        loop,
        function() blocks.sequence(context, { node.update }, loop) end
      )
    end
  end)
  return node.condition ~= nil or loop.broken == true
end

---The nearest enclosing frame of one of these kinds. Nothing may jump out of a `continuing`.
---@param frame wgsl.Frame
---@param keyword string
---@param wanted string
---@return wgsl.Frame
local function jump_target(frame, keyword, wanted)
  while not wanted:find(frame.kind) do
    if frame.kind == "continuing" then fail("'%s' cannot leave a 'continuing' block", keyword) end
    frame = frame.outer or fail("'%s' must be inside a %s", keyword, wanted)
  end
  return frame
end

kinds["break"] = function(context, _, frame)
  jump_target(frame, "break", "loop or switch").broken = true
  context:emit "break;"
  return false
end

function kinds.continue(context, _, frame)
  local scope = jump_target(frame, "continue", "loop").scope
  if scope then scope.after_continue = true end
  context:emit "continue;"
  return false
end

kinds["return"] = function(context, node, frame)
  local result = jump_target(frame, "return", "function").result
  if (result == nil) ~= (node.value == nil) then
    fail("this function returns %s", result and result.name or "no value")
  end
  local value = result and values.convert(context:evaluate(node.value), result, "the result")
  context:emit("return%s;", value and " " .. values.code(context, value) or "")
  return false
end

function kinds.continuing() fail "'continuing' must be the last statement of a 'loop'" end

function kinds.break_if() fail "'break if' must be the last statement of a 'continuing' block" end

return statements
