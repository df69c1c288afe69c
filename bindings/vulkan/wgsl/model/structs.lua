-- Lays out structs. GLSL's std430 rules agree with WGSL's except for @size and @align, whose gaps
-- are filled with padding members.

local errors = require "bindings.vulkan.wgsl.common.errors"
local types = require "bindings.vulkan.wgsl.model.types"

---@class wgsl.MemberSpec: wgsl.Member
---@field line? integer
---@field size? integer
---@field align? integer

local structs = {}

---A GLSL type that fills the bytes from `from` up to `to`, unless std430 skips them by itself.
---@param from integer
---@param to integer
---@param align integer
---@return wgsl.Type?
local function padding(from, to, align)
  if types.round_up(from, align) == to then
    return nil
  elseif (from | to) % 4 ~= 0 or align == 2 then
    return types.array(types.f16, (to - from) // 2)
  end
  return types.array(types.u32, (to - from) // 4)
end

---@param member wgsl.MemberSpec
---@param is_last boolean
local function check_member(member, is_last)
  local type, align = member.type, member.align
  local function fail(format, ...)
    errors.fail_at(member.line, "member '%s' " .. format, member.name, ...)
  end
  if type.kind == "pointer" then
    fail "cannot be a pointer"
  elseif type.runtime_sized and (type.kind ~= "array" or not is_last or member.size) then
    fail "is runtime-sized, so it must be an array, come last and have no @size"
  elseif member.size and member.size < type.size then
    fail("needs a @size of at least %d", type.size)
  elseif align and (align & (align - 1) ~= 0 or align < type.align) then
    fail("needs an @align that is a power of two, and at least %d", type.align)
  end
end

---@param name string
---@param glsl string
---@param members wgsl.MemberSpec[]
---@return wgsl.Type
function structs.new(name, glsl, members)
  local struct = { kind = "struct", name = name, glsl = glsl, members = members, derived = {} }
  struct.align, struct.glsl_align = 1, 1
  struct.positions = {}
  local wgsl_end, glsl_end = 0, 0
  for index, member in ipairs(members) do
    check_member(member, index == #members)
    struct.positions[member.name] = index
    local type = member.type
    local align, glsl_align = member.align or type.align, type.glsl_align or type.align
    local offset = types.round_up(wgsl_end, align)
    member.padding = padding(glsl_end, offset, glsl_align)
    wgsl_end, glsl_end = offset + (member.size or type.size), offset + type.size
    struct.align = math.max(struct.align, align)
    struct.glsl_align = math.max(struct.glsl_align, glsl_align)
    struct.padded = struct.padded or type.padded or member.padding ~= nil
    struct.has_bool = struct.has_bool or type.has_bool
    struct.has_atomic = struct.has_atomic or type.has_atomic
    struct.runtime_sized = type.runtime_sized
  end
  struct.size = types.round_up(wgsl_end, struct.align)
  if not struct.runtime_sized then
    struct.tail_padding = padding(glsl_end, struct.size, struct.glsl_align)
    struct.padded = struct.padded or struct.tail_padding ~= nil
  end
  return struct
end

---Lists a struct's GLSL members, padding included.
---@param struct wgsl.Type
---@param for_member fun(member: wgsl.Member, index: integer): string
---@param for_padding fun(type: wgsl.Type, position: integer): string
---@return string[]
function structs.each_field(struct, for_member, for_padding)
  local fields = {}
  local function pad(type)
    if type then fields[#fields + 1] = for_padding(type, #fields) end
  end
  for index, member in ipairs(struct.members) do
    pad(member.padding)
    fields[#fields + 1] = for_member(member, index)
  end
  pad(struct.tail_padding)
  return fields
end

---The GLSL between the braces of a struct or block. Reflection knows padding by its name.
---@param struct wgsl.Type
---@return string
function structs.body(struct)
  local fields = structs.each_field(
    struct,
    function(member) return ("%s %s;"):format(member.type.glsl, member.glsl) end,
    function(type, position) return ("%s wgsl_padding%d;"):format(type.glsl, position) end
  )
  return table.concat(fields, " ")
end

---The struct of two members that a built-in function returns.
---@param context wgsl.Context
---@param builtin string
---@param first_name string
---@param first wgsl.Type
---@param second_name string
---@param second wgsl.Type
---@return wgsl.Type
function structs.builtin_result(context, builtin, first_name, first, second_name, second)
  local name = ("the result of %s(%s)"):format(builtin, first.name)
  return context:once(name, function()
    local struct = structs.new(name, context:unique(builtin), {
      { name = first_name, glsl = "w_" .. first_name, type = first },
      { name = second_name, glsl = "w_" .. second_name, type = second },
    })
    context:emit_global("struct %s { %s };", struct.glsl, structs.body(struct))
    return struct
  end)
end

return structs
