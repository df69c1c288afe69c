-- What compound statements are made of: sequences, braces and conditions.

local expressions = require "bindings.vulkan.wgsl.expressions"
local values = require "bindings.vulkan.wgsl.model.values"

---Where a statement stands: in a function, and perhaps in loops and switches within it.
---@class wgsl.Frame
---@field kind "function"|"loop"|"switch"|"continuing"
---@field outer? wgsl.Frame
---@field result? wgsl.Type of a function
---@field scope? wgsl.Scope of a loop's body
---@field broken? boolean whether a `break` leaves it

local blocks = {}

---Translates statements in the current scope.
---@param context wgsl.Context
---@param body wgsl.Node[]
---@param frame wgsl.Frame
---@return boolean passes_on
function blocks.sequence(context, body, frame)
  local passes_on = true
  for _, node in ipairs(body) do
    passes_on = context:execute(node, frame) and passes_on
  end
  return passes_on
end

---Writes `opening {`, what `action` writes in a new scope, and `}`.
---@param context wgsl.Context
---@param opening string
---@param action fun(): boolean?
---@param declare_in? wgsl.Lines
---@return boolean
function blocks.braces(context, opening, action, declare_in)
  context:emit("%s{", opening)
  local inner = context:keep_place()
  inner.declare_in = declare_in
  local result = context:into(inner, function() return context:scoped(action) end)
  context:emit "}"
  return result
end

---@param context wgsl.Context
---@param opening string
---@param body wgsl.Node[]
---@param frame wgsl.Frame
---@return boolean passes_on
function blocks.write(context, opening, body, frame)
  local function action() return blocks.sequence(context, body, frame) end
  return blocks.braces(context, opening, action)
end

---@param context wgsl.Context
---@param node wgsl.Node
---@return string
function blocks.condition(context, node)
  return values.code(context, expressions.condition(context, node))
end

return blocks
