-- The built-in functions on bits: counting, fields, packing and bitcast. init.lua explains the
-- entries.

local constants = require "bindings.vulkan.wgsl.model.constants"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

---@type table<string, wgsl.Builtin|wgsl.Special>
local bits = {}

---The positions of the set bits among the low 32, lowest first.
---@param x integer
---@return integer[]
local function ones(x)
  local positions = {}
  for position = 0, 31 do
    if x >> position & 1 == 1 then positions[#positions + 1] = position end
  end
  return positions
end

---@param x integer
---@param offset integer
---@param width integer
---@param signed boolean
---@return integer
local function field(x, offset, width, signed)
  local value = x >> offset & (1 << width) - 1
  return signed and width > 0 and value >> width - 1 == 1 and value - (1 << width) or value
end

---@param args wgsl.Value[] ends with an offset and a count
local function check_field(args)
  local offset, count = args[#args - 1].const, args[#args].const
  if offset and count and offset + count > 32 then
    fail("a field of %d bits at offset %d does not fit 32 bits", count, offset)
  end
end

---@param parts any[]
---@param encode fun(part: any): integer
---@return integer
local function pack(parts, encode)
  local word, width = 0, 32 // #parts
  for index, part in ipairs(parts) do
    word = word | field(encode(part), 0, width, false) << (index - 1) * width
  end
  return word
end

---@param word integer
---@param count integer
---@param signed boolean
---@return integer[]
local function unpack(word, count, signed)
  return lists.build(
    count,
    function(index) return field(word, (index - 1) * 32 // count, 32 // count, signed) end
  )
end

-- stylua: ignore start
bits.countOneBits = { "int: T -> T", "$T(bitCount($1))", each = function(x) return #ones(x) end }
bits.countLeadingZeros = {
  "int: T -> T", "$T(31 - findMSB($U($1)))",
  each = function(x) return 31 - (table.remove(ones(x)) or -1) end,
}
bits.countTrailingZeros = {
  "int: T -> T", "$T(min($U(findLSB($1)), 32u))",
  each = function(x) return ones(x)[1] or 32 end,
}
bits.firstLeadingBit = {
  "int: T -> T", "$T(findMSB($1))",
  each = function(x) return table.remove(ones(x < 0 and ~x or x)) or -1 end,
}
bits.firstTrailingBit = {
  "int: T -> T", "$T(findLSB($1))",
  each = function(x) return ones(x)[1] or -1 end,
}
bits.reverseBits = {
  "int: T -> T", "bitfieldReverse($1)",
  each = function(x)
    local reversed = 0
    for _, position in ipairs(ones(x)) do reversed = reversed | 1 << 31 - position end
    return reversed
  end,
}
bits.extractBits = {
  "int: T u32 u32 -> T",
  "$2 = min($2, 32u); return bitfieldExtract($1, int($2), int(min($3, 32u - $2)));",
  check = check_field,
  each = function(x, offset, count, scalar) return field(x, offset, count, scalar == types.i32) end,
}
bits.insertBits = {
  "int: T T u32 u32 -> T",
  "$3 = min($3, 32u); return bitfieldInsert($1, $2, int($3), int(min($4, 32u - $3)));",
  check = check_field,
  each = function(x, new, offset, count)
    local mask = (1 << count) - 1 << offset
    return x & ~mask | new << offset & mask
  end,
}

for layout, count in pairs { ["4x8"] = 4, ["2x16"] = 2 } do
  for norm, signed in pairs { Snorm = true, Unorm = false } do
    local name, vector = layout .. norm:lower(), ("vec%d<f32>"):format(count)
    local scale, low = (1 << 32 // count - (signed and 1 or 0)) - 1, signed and -1 or 0
    -- GLSL's own packing may round halves either way; WGSL rounds them up.
    local fields = lists.build(count, function(index)
      return ("(uint(v[%d]) & %du) << %d"):format(
        index - 1, (1 << 32 // count) - 1, (index - 1) * 32 // count)
    end)
    bits["pack" .. name] = {
      ": " .. vector .. " -> u32",
      ("$I v = $I(floor(0.5 + %d.0 * clamp($1, %d.0, 1.0))); return %s;"):format(
        scale, low, table.concat(fields, " | ")),
      fold = function(parts)
        return pack(parts, function(x)
          return math.floor(0.5 + scale * math.min(math.max(x, low), 1))
        end)
      end,
    }
    bits["unpack" .. name] = {
      ": u32 -> " .. vector, "unpack" .. norm .. layout .. "($1)",
      fold = function(word)
        local parts = unpack(word, count, signed)
        return lists.map(parts, function(x) return math.max(x / scale, -1) end)
      end,
    }
  end
end

bits.pack2x16float = {
  ": vec2<f32> -> u32", "packHalf2x16($1)",
  fold = function(parts)
    return pack(parts, function(x) return constants.f16_bits(constants.fit(x, types.f16)) end)
  end,
}
bits.unpack2x16float = {
  ": u32 -> vec2<f32>", "unpackHalf2x16($1)",
  fold = function(word) return lists.map(unpack(word, 2, false), constants.f16_from_bits) end,
}

for letter, scalar in pairs { I = types.i32, U = types.u32 } do
  local signed, vector = scalar == types.i32, types.vector(scalar, 4)
  local low, high = signed and -128 or 0, signed and 127 or 255
  local bytes = ("(%s(%%s) << uvec4(24, 16, 8, 0) >> 24)"):format(vector.glsl)
  local join = "uvec4 v = (uvec4(%s) & 255u) << uvec4(0, 8, 16, 24); return v.x | v.y | v.z | v.w;"
  bits["pack4x" .. letter .. "8"] = {
    ": " .. vector.name .. " -> u32", join:format "$1",
    fold = function(parts) return pack(parts, math.floor) end,
  }
  bits["pack4x" .. letter .. "8Clamp"] = {
    ": " .. vector.name .. " -> u32", join:format(("clamp($1, $T(%d), $T(%d))"):format(low, high)),
    fold = function(parts)
      return pack(parts, function(x) return math.min(math.max(x, low), high) end)
    end,
  }
  bits["unpack4x" .. letter .. "8"] = {
    ": u32 -> " .. vector.name, bytes:format "$1",
    fold = function(word) return unpack(word, 4, signed) end,
  }
  bits["dot4" .. letter .. "8Packed"] = {
    ": u32 u32 -> " .. scalar.name,
    ("%s p = %s * %s; return p.x + p.y + p.z + p.w;"):format(
      vector.glsl, bytes:format "$1", bytes:format "$2"),
    fold = function(a, b) return constants.dot(unpack(a, 4, signed), unpack(b, 4, signed)) end,
  }
end
-- stylua: ignore end

local FORMATS =
  { [types.i32] = "<i4", [types.u32] = "<I4", [types.f32] = "<f", [types.f16] = "<I2" }

---@param value wgsl.Value
---@param type wgsl.Type
---@return any
local function fold_bitcast(value, type)
  local from, to, bytes = value.type.scalar, type.scalar, ""
  constants.map(
    function(x)
      bytes = bytes .. FORMATS[from]:pack(from == types.f16 and constants.f16_bits(x) or x)
    end,
    value.const
  )
  local parts = lists.build(type.count or 1, function(index)
    local x = FORMATS[to]:unpack(bytes, (index - 1) * to.size + 1)
    return constants.fit(to == types.f16 and constants.f16_from_bits(x) or x, to)
  end)
  return type.count and parts or parts[1]
end

-- Every bitcast goes by way of unsigned words. Keys are a scalar's name, or an f16 vector's.
local TO_WORDS = {
  i32 = "$U($1)",
  u32 = "$1",
  f32 = "floatBitsToUint($1)",
  ["vec2<f16>"] = "packFloat2x16($1)",
  ["vec4<f16>"] = "uvec2(packFloat2x16($1.xy), packFloat2x16($1.zw))",
}
local FROM_WORDS = {
  i32 = "$R($1)",
  u32 = "$1",
  f32 = "uintBitsToFloat($1)",
  ["vec2<f16>"] = "unpackFloat2x16($1)",
  ["vec4<f16>"] = "$R(unpackFloat2x16($1.x), unpackFloat2x16($1.y))",
}

---@param templates table<string, string>
---@param type wgsl.Type
---@return string?
local function template_for(templates, type)
  return types.is_flat(type) and (templates[type.name] or templates[type.scalar.name]) or nil
end

function bits.bitcast(context, args, template)
  local type, value = template[1], args[1]
  if #args == 1 and value.type.abstract then
    local is_word = value.type.scalar == types.abstract_int and type.scalar == types.u32
    value = is_word and values.made_of(value, types.u32) or values.concrete(value)
  end
  if #args == 1 and value.type == type and types.is_flat(type) and not type.has_bool then
    return value, true
  end
  local to_words = #args == 1 and template_for(TO_WORDS, value.type)
  local from_words = template_for(FROM_WORDS, type)
  if not to_words or not from_words or value.type.size ~= type.size then
    return fail("'bitcast<%s>' does not take (%s)", type.name, values.type_names(args))
  elseif values.is_const(value) then
    return { type = type, const = fold_bitcast(value, type) }, true
  end
  local words = type.size == 4 and types.u32 or types.vector(types.u32, type.size // 4)
  value = values.apply(context, to_words, words, { value })
  return values.apply(context, from_words, type, { value }), true
end

return bits
