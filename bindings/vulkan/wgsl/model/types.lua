-- WGSL's types, their memory layout and their automatic conversions. Types are interned, so `==`
-- compares them.

local fail = require("bindings.vulkan.wgsl.common.errors").fail

---@class wgsl.Type
---@field kind "scalar"|"vector"|"matrix"|"array"|"struct"|"atomic"|"pointer"
---@field name string as WGSL spells it
---@field glsl string
---@field size integer bytes; a runtime-sized array counts as one element
---@field align integer
---@field glsl_align? integer std430's alignment, where @align makes WGSL's larger
---@field scalar wgsl.Type what a scalar, vector, matrix or array of those is made of; else nil
---@field element wgsl.Type a component, column, element, or what is pointed at; else nil
---@field count? integer
---@field members? wgsl.Member[]
---@field positions? table<string, integer> of the members, by name
---@field class? "bool"|"int"|"float"
---@field prefix? string of GLSL's vector and matrix types
---@field min? integer
---@field max? integer
---@field abstract? boolean
---@field has_bool? boolean
---@field has_atomic? boolean
---@field runtime_sized? boolean
---@field padded? boolean its GLSL form holds padding members
---@field tail_padding? wgsl.Type
---@field space? string
---@field access? string
---@field derived table<string, wgsl.Type>

---@class wgsl.Member
---@field name string
---@field glsl string
---@field type wgsl.Type
---@field padding? wgsl.Type a GLSL member that goes before this one
---@field builtin? wgsl.Node

local types = {}

local MAX_BYTES = 1 << 40

---@param name string
---@param glsl string
---@param prefix string
---@param class string
---@param fields table
---@return wgsl.Type
local function scalar(name, glsl, prefix, class, fields)
  fields.kind, fields.name, fields.glsl, fields.derived = "scalar", name, glsl, {}
  fields.prefix, fields.class, fields.scalar = prefix, class, fields
  fields.size = fields.size or 4
  fields.align = fields.size
  return fields
end

types.bool = scalar("bool", "bool", "b", "bool", { has_bool = true })
types.i32 = scalar("i32", "int", "i", "int", { min = -(1 << 31), max = (1 << 31) - 1 })
types.u32 = scalar("u32", "uint", "u", "int", { min = 0, max = (1 << 32) - 1 })
types.f32 = scalar("f32", "float", "", "float", {})
types.f16 = scalar("f16", "float16_t", "f16", "float", { size = 2 })
types.abstract_float = scalar("abstract-float", "float", "", "float", { abstract = true })
types.abstract_int = scalar("abstract-int", "int", "i", "int", {
  abstract = true,
  min = math.mininteger,
  max = math.maxinteger,
})

---@param size integer
---@param align integer
---@return integer
function types.round_up(size, align) return (size + align - 1) // align * align end

---Interns a type that is made from `element`, and takes on its properties.
---@param element wgsl.Type
---@param fields table
---@return wgsl.Type
local function derive(element, fields)
  if not element.derived[fields.name] then
    fields.element, fields.derived = element, {}
    if fields.kind ~= "pointer" and fields.kind ~= "atomic" then
      for key in ("scalar abstract has_bool has_atomic padded glsl_align"):gmatch "%S+" do
        fields[key] = element[key]
      end
    end
    element.derived[fields.name] = fields
  end
  return element.derived[fields.name]
end

---@param element wgsl.Type
---@param count integer
---@return wgsl.Type
function types.vector(element, count)
  if element.kind ~= "scalar" then fail("a vector cannot hold %s", element.name) end
  return derive(element, {
    kind = "vector",
    name = ("vec%d<%s>"):format(count, element.name),
    glsl = element.prefix .. "vec" .. count,
    count = count,
    size = count * element.size,
    align = (count == 2 and 2 or 4) * element.size,
  })
end

---@param element wgsl.Type
---@param columns integer
---@param rows integer
---@return wgsl.Type
function types.matrix(element, columns, rows)
  if element.class ~= "float" then fail("a matrix cannot hold %s", element.name) end
  local column = types.vector(element, rows)
  return derive(column, {
    kind = "matrix",
    name = ("mat%dx%d<%s>"):format(columns, rows, element.name),
    glsl = ("%smat%dx%d"):format(element.prefix, columns, rows),
    count = columns,
    size = columns * column.align,
    align = column.align,
  })
end

---@param element wgsl.Type
---@param count? integer none for a runtime-sized array
---@return wgsl.Type
function types.array(element, count)
  if element.runtime_sized or element.kind == "pointer" then
    fail("an array cannot hold %s", element.name)
  end
  local stride = types.round_up(element.size, element.align)
  if count and (count < 1 or count > types.i32.max or count > MAX_BYTES // stride) then
    fail("an array of %s cannot have %d elements", element.name, count)
  end
  local base, inner_sizes = element.glsl:match "^([^[]*)(.*)$"
  return derive(element, {
    kind = "array",
    name = ("array<%s%s>"):format(element.name, count and ", " .. count or ""),
    glsl = ("%s[%s]%s"):format(base, count or "", inner_sizes),
    count = count,
    size = (count or 1) * stride,
    align = element.align,
    runtime_sized = not count,
  })
end

---@param element wgsl.Type
---@return wgsl.Type
function types.atomic(element)
  if element ~= types.i32 and element ~= types.u32 then
    fail("atomic<%s> is not supported: an atomic holds i32 or u32", element.name)
  end
  local name, glsl = ("atomic<%s>"):format(element.name), element.glsl
  return derive(
    element,
    { kind = "atomic", name = name, glsl = glsl, size = 4, align = 4, has_atomic = true }
  )
end

---@param space string
---@param element wgsl.Type
---@param access string
---@return wgsl.Type
function types.pointer(space, element, access)
  if element.kind == "pointer" then fail "a pointer cannot point at a pointer" end
  local name = ("ptr<%s, %s, %s>"):format(space, element.name, access)
  return derive(element, { kind = "pointer", name = name, space = space, access = access })
end

---Whether values of the type can be made, copied and returned.
---@param type wgsl.Type
---@return boolean
function types.constructible(type)
  return not (type.kind == "pointer" or type.has_atomic or type.runtime_sized)
end

---Whether the type is a scalar or a vector.
---@param type wgsl.Type
---@return boolean
function types.is_flat(type) return type.kind == "scalar" or type.kind == "vector" end

---The type of a composite's part, counted from 1.
---@param type wgsl.Type
---@param index integer
---@return wgsl.Type
function types.part(type, index)
  local member = type.members and type.members[index]
  return member and member.type or type.element
end

---The type of the same shape, made of another scalar.
---@param type wgsl.Type
---@param new wgsl.Type
---@return wgsl.Type
function types.with_scalar(type, new)
  if type.kind == "vector" then
    return types.vector(new, type.count)
  elseif type.kind == "matrix" then
    return types.matrix(new, type.count, type.element.count)
  elseif type.kind == "array" then
    return types.array(types.with_scalar(type.element, new), type.count)
  end
  return new
end

---Whether a value of one type becomes another without a cast.
---@param from wgsl.Type
---@param to wgsl.Type
---@return boolean
function types.converts(from, to)
  if from == to or not from.abstract or not to.scalar then return from == to end
  local class = to.scalar.class
  local allowed = class == "float" or (class == "int" and from.scalar.class == "int")
  return allowed and types.with_scalar(from, to.scalar) == to
end

---The one type that all of the list convert to.
---@param list wgsl.Type[]
---@return wgsl.Type?
function types.common(list)
  local common = list[1]
  for _, type in ipairs(list) do
    if types.converts(common, type) then
      common = type
    elseif not types.converts(type, common) then
      return nil
    end
  end
  return common
end

---What an abstract type becomes when nothing asks for another.
---@param type wgsl.Type
---@return wgsl.Type
function types.concrete(type)
  if not type.abstract then return type end
  return types.with_scalar(type, type.scalar.class == "int" and types.i32 or types.f32)
end

return types
