-- Translates `if` and `switch`.

local blocks = require "bindings.vulkan.wgsl.program.blocks"
local expressions = require "bindings.vulkan.wgsl.expressions"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

local branches = {}

-- Each `else if` is a block within the one before, and lavapipe ignores conditions that lie 80
-- blocks deep. So a chain is cut into runs of this many arms, which follow one another.
local RUN_LENGTH = 16

---Lists the arms of a chain. `else { if ... }`, which shader generators write, continues it too.
---@param node wgsl.Node
---@return wgsl.Node[] arms
---@return wgsl.Node? otherwise the last `else`
local function arms_of(node)
  local arms = {}
  local rest = node ---@type wgsl.Node?
  while rest and rest.kind == "if" do
    arms[#arms + 1] = rest
    rest = rest.otherwise
    local lone = rest and rest.kind == "block" and #rest.body == 1 and rest.body[1]
    if lone and lone.kind == "if" then rest = lone end
  end
  return arms, rest
end

---Writes arms, each in the `else` of the one before, since a condition may need statements.
---@param context wgsl.Context
---@param arms wgsl.Node[]
---@param frame wgsl.Frame
---@param finish? fun(): boolean writes the last `else`
---@return boolean passes_on
local function write_run(context, arms, frame, finish)
  local function from(index)
    local arm = arms[index]
    local opening = ("if (%s) "):format(blocks.condition(context, arm.condition))
    local passes_on = blocks.write(context, opening, arm.body.body, frame)
    local rest = index < #arms and function() return from(index + 1) end or finish
    return not rest or blocks.braces(context, "else ", rest) or passes_on
  end
  return from(1)
end

---@param context wgsl.Context
---@param node wgsl.Node
---@param frame wgsl.Frame
---@return boolean passes_on
function branches.chain(context, node, frame)
  local arms, otherwise = arms_of(node)
  local finish = otherwise and function() return blocks.sequence(context, otherwise.body, frame) end
  if #arms <= RUN_LENGTH then return write_run(context, arms, frame, finish) end

  local undecided = context:declare(types.bool, "undecided", "true")
  local function hand_on()
    context:emit("%s = true;", undecided)
    return false
  end
  local passes_on = false
  for first = 1, #arms, RUN_LENGTH do
    local last = math.min(first + RUN_LENGTH - 1, #arms)
    local run = table.move(arms, first, last, 1, {})
    passes_on = blocks.braces(context, ("if (%s) "):format(undecided), function()
      context:emit("%s = false;", undecided)
      return write_run(context, run, frame, last < #arms and hand_on or finish)
    end) or passes_on
  end
  return passes_on
end

---The value of a switch and its selectors, all converted to one integer type.
---@param context wgsl.Context
---@param node wgsl.Node
---@return wgsl.Value subject
---@return table<wgsl.Node, string> labels
local function switch_labels(context, node)
  local subject, selected, all = expressions.evaluate(context, node.value), {}, {}
  all[1] = subject.type
  for _, clause in ipairs(node.clauses) do
    for _, selector in ipairs(clause.selectors) do
      local value = selector.kind ~= "default" and expressions.evaluate(context, selector)
      selected[#selected + 1] = { node = selector, value = value }
      all[#all + 1] = value and value.type or subject.type
    end
  end
  local type, labels, seen = types.concrete(types.common(all) or types.bool), {}, {}
  for _, selector in ipairs(selected) do
    context.line = selector.node.line
    if type.class ~= "int" or (selector.value and not selector.value.const) then
      fail "a switch needs an integer, and constant cases of the same type"
    end
    local label = selector.value
      and "case " .. values.code(context, values.convert(selector.value, type))
    label = label or "default"
    if seen[label] then fail("this switch has '%s' twice", label) end
    seen[label] = true
    labels[selector.node] = label
  end
  context.line = node.line
  return seen.default and values.convert(subject, type) or fail "a switch needs a 'default'", labels
end

---@param context wgsl.Context
---@param node wgsl.Node
---@param frame wgsl.Frame
---@return boolean passes_on
function branches.switch(context, node, frame)
  local subject, labels = switch_labels(context, node)
  local switch, passes_on = { kind = "switch", outer = frame }, false
  context:emit("switch (%s) {", values.code(context, subject))
  for _, clause in ipairs(node.clauses) do
    for _, selector in ipairs(clause.selectors) do
      context:emit("%s:", labels[selector])
    end
    passes_on = blocks.write(context, "", clause.body.body, switch) or passes_on
    context:emit "break;"
  end
  context:emit "}"
  return passes_on or switch.broken == true
end

return branches
