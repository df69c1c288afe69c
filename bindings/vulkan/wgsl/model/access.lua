-- Reaching into values and memory: indices, members, swizzles, addresses and stores.

local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

local access = {}

---@param pointer wgsl.Value
---@return wgsl.Value
function access.dereference(pointer)
  if pointer.type.kind ~= "pointer" then fail("'*' needs a pointer, not %s", pointer.type.name) end
  return { type = pointer.type.element, place = pointer.place }
end

---@param reference wgsl.Value
---@return wgsl.Value
function access.address(reference)
  if not values.is_reference(reference) then
    fail "'&' needs a variable, or a part of one"
  elseif reference.place.in_vector then
    fail "'&' does not apply to a component of a vector"
  end
  local variable = reference.place.variable
  local type = types.pointer(variable.space, reference.type, variable.access)
  return { type = type, place = reference.place }
end

---A pointer can be indexed, or have a member picked, as if it were what it points at.
---@param base wgsl.Value
---@return wgsl.Value
local function through_pointer(base)
  return base.type.kind == "pointer" and access.dereference(base) or base
end

---@param context wgsl.Context
---@param base wgsl.Value
---@param type wgsl.Type
---@param step string|wgsl.Value
---@param position? integer of the part, from 1, when it is known
---@return wgsl.Value
local function part(context, base, type, step, position)
  if base.place then
    local steps = table.move(base.place.steps, 1, #base.place.steps, 1, {})
    steps[#steps + 1] = step
    local in_vector = base.type.kind == "vector"
    local place = { variable = base.place.variable, steps = steps, in_vector = in_vector }
    return { type = type, place = place }
  elseif position and values.is_const(base) then
    return { type = type, const = base.const[position] }
  end
  local code = values.code(context, base) .. (position and step or "[" .. step.code .. "]")
  return { type = types.concrete(type), code = code, stable = position and base.stable }
end

---@param context wgsl.Context
---@param base wgsl.Value
---@param index wgsl.Value
---@return wgsl.Value
function access.index(context, base, index)
  base = through_pointer(base)
  local type, at = base.type, index.const
  if type.kind ~= "array" and type.kind ~= "vector" and type.kind ~= "matrix" then
    fail("%s cannot be indexed", type.name)
  elseif index.type.class ~= "int" then
    fail("an index must be i32 or u32, not %s", index.type.name)
  elseif not at then
    return part(context, base, type.element, index)
  elseif at < 0 or at >= (type.count or types.i32.max) then
    fail("index %d is outside %s", at, type.name)
  end
  return part(context, base, type.element, "[" .. at .. "]", at + 1)
end

---@param context wgsl.Context
---@param base wgsl.Value
---@param name string
---@return wgsl.Value
local function swizzle(context, base, name)
  local letters = (name:find "^[rgba]" and "rgba" or "xyzw"):sub(1, base.type.count)
  if #name > 4 or name:find("[^" .. letters .. "]") then
    fail("%s has no component '%s'", base.type.name, name)
  end
  local positions = lists.build(
    #name,
    function(index) return (letters:find(name:sub(index, index))) end
  )
  if #name == 1 then return part(context, base, base.type.element, "." .. name, positions[1]) end
  local type = types.vector(base.type.element, #name)
  if not values.is_const(base) then
    return { type = type, code = values.code(context, base) .. "." .. name, stable = base.stable }
  end
  local const = lists.map(positions, function(position) return base.const[position] end)
  return { type = type, const = const }
end

---@param context wgsl.Context
---@param base wgsl.Value
---@param name string
---@return wgsl.Value
function access.member(context, base, name)
  base = through_pointer(base)
  if base.type.kind == "vector" then return swizzle(context, base, name) end
  local position = base.type.positions and base.type.positions[name]
  if not position then fail("%s has no member '%s'", base.type.name, name) end
  local member = base.type.members[position]
  return part(context, base, member.type, "." .. member.glsl, position)
end

---Copies member by member, because a store must leave a buffer's padding as it is.
---@param context wgsl.Context
---@param type wgsl.Type
---@param to string
---@param from string
local function copy_around_padding(context, type, to, from)
  if not type.padded then
    context:emit("%s = %s;", to, from)
  elseif type.members then
    for _, member in ipairs(type.members) do
      local selector = "." .. member.glsl
      copy_around_padding(context, member.type, to .. selector, from .. selector)
    end
  else
    local i = context:unique "i"
    context:emit("for (int %s = 0; %s < %d; %s++) {", i, i, type.count, i)
    copy_around_padding(context, type.element, ("%s[%s]"):format(to, i), ("%s[%s]"):format(from, i))
    context:emit "}"
  end
end

---@param target wgsl.Value
function access.check_writable(target)
  if not values.is_reference(target) then
    fail "cannot assign to this: only a 'var', or one member, element or component of it, changes"
  end
  local variable = target.place.variable
  if variable.access == "read" then
    local hint = variable.space == "storage" and ": declare it var<storage, read_write>" or ""
    fail("'%s' is read-only%s", variable.name, hint)
  elseif not types.constructible(target.type) then
    fail(
      "%s cannot be assigned%s",
      target.type.name,
      target.type.has_atomic and ": use atomicStore" or ""
    )
  end
end

---@param context wgsl.Context
---@param target wgsl.Value a reference that `check_writable` has passed
---@param value wgsl.Value
function access.store(context, target, value)
  value = values.convert(value, target.type, "the assigned value")
  target.place.variable.written = true
  if target.type.padded and target.place.variable.space == "storage" then
    target, value = values.pin(context, target), values.pin(context, value)
    local to, from = values.code(context, target), values.code(context, value)
    copy_around_padding(context, target.type, to, from)
  else
    context:emit("%s = %s;", values.code(context, target), values.code(context, value))
  end
end

return access
