-- The numeric and logical built-in functions. init.lua explains the entries.

local constants = require "bindings.vulkan.wgsl.model.constants"
local lists = require "bindings.vulkan.wgsl.common.lists"
local structs = require "bindings.vulkan.wgsl.model.structs"
local types = require "bindings.vulkan.wgsl.model.types"

local dot, map = constants.dot, constants.map
local exp, log, sqrt = math.exp, math.log, math.sqrt

---@type table<string, wgsl.Builtin>
local numeric = {}

-- Functions of one float that GLSL has under the same name.
-- stylua: ignore
for name, each in pairs {
  acos = math.acos, asin = math.asin, cos = math.cos, sin = math.sin, tan = math.tan,
  degrees = math.deg, radians = math.rad, exp = exp, sqrt = sqrt, trunc = constants.truncate,
  acosh = function(x) return log(x + sqrt(x * x - 1)) end,
  asinh = function(x) return (x < 0 and -1 or 1) * log(math.abs(x) + sqrt(x * x + 1)) end,
  atan = function(x) return math.atan(x) end,
  atanh = function(x) return log((1 + x) / (1 - x)) / 2 end,
  ceil = function(x) return -(-x // 1) end,
  cosh = function(x) return (exp(x) + exp(-x)) / 2 end,
  exp2 = function(x) return 2 ^ x end,
  floor = function(x) return x // 1 end,
  fract = function(x) return x - x // 1 end,
  log = function(x) return log(x) end,
  log2 = function(x) return log(x, 2) end,
  sinh = function(x) return math.abs(x) < 1e-5 and x or (exp(x) - exp(-x)) / 2 end,
  tanh = function(x) return math.abs(x) < 1e-5 and x or 1 - 2 / (exp(2 * x) + 1) end,
} do
  numeric[name] = { "float: T -> T", name .. "($1)", each = each }
end

---@param x number
---@param low number
---@param high number
---@return number
local function clamp(x, low, high) return math.min(math.max(x, low), high) end

---@param x any a number or a vector
---@return number
local function length(x) return type(x) == "table" and sqrt(dot(x, x)) or math.abs(x) end

---@param a number
---@param x number|number[]
---@param b number
---@param y number|number[]
---@return any # a x + b y
local function combine(a, x, b, y)
  return map(function(p, q) return a * p + b * q end, x, y)
end

---@param matrix number[][]
---@return number
local function determinant(matrix)
  local sum = #matrix == 0 and 1 or 0
  for column = 1, #matrix do
    local minor = lists.build(
      #matrix - 1,
      function(index) return { table.unpack(matrix[index < column and index or index + 1], 2) } end
    )
    sum = sum + (-1) ^ (column - 1) * matrix[column][1] * determinant(minor)
  end
  return sum
end

-- stylua: ignore start
numeric.abs = {
  "number: T -> T",
  function(type) return type.scalar == types.u32 and "$1" or "abs($1)" end,
  each = math.abs,
}
numeric.sign = {
  "signed: T -> T", "sign($1)",
  each = function(x) return x > 0 and 1 or x < 0 and -1 or 0 end,
}
numeric.min = { "number: T T -> T", "min($1, $2)", each = function(a, b) return math.min(a, b) end }
numeric.max = { "number: T T -> T", "max($1, $2)", each = function(a, b) return math.max(a, b) end }
-- GLSL's clamp and smoothstep are undefined when the bounds are the wrong way round.
numeric.clamp = { "number: T T T -> T", "min(max($1, $2), $3)", each = clamp }
numeric.smoothstep = {
  "float: T T T -> T",
  "$T t = clamp(($3 - $1) / ($2 - $1), $T(0), $T(1)); return t * t * ($T(3) - $T(2) * t);",
  each = function(low, high, x)
    local t = clamp((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)
  end,
}
numeric.saturate = {
  "float: T -> T", "clamp($1, $T(0), $T(1))",
  each = function(x) return clamp(x, 0, 1) end,
}
numeric.round = { "float: T -> T", "roundEven($1)", each = constants.round_even }
numeric.inverseSqrt = { "float: T -> T", "inversesqrt($1)", each = function(x) return x ^ -0.5 end }
numeric.atan2 = { "float: T T -> T", "atan($1, $2)", each = math.atan }
numeric.pow = { "float: T T -> T", "pow($1, $2)", each = function(x, y) return x ^ y end }
numeric.step = {
  "float: T T -> T", "step($1, $2)",
  each = function(edge, x) return edge <= x and 1 or 0 end,
}
numeric.fma = {
  "float: T T T -> T", "fma($1, $2, $3)",
  each = function(a, b, c) return a * b + c end,
}
numeric.mix = {
  "float: T T T -> T | float vector: T T S -> T", "mix($1, $2, $3)",
  each = function(a, b, t) return a * (1 - t) + b * t end,
}
numeric.ldexp = {
  "float: T I -> T", "ldexp($1, $2)",
  each = function(x, exponent) return x * 2.0 ^ exponent end,
}
numeric.quantizeToF16 = {
  "f32: T -> T",
  function(type)
    return "$R(" .. table.concat(lists.build(type.count or 1, function(index)
      return ("unpackHalf2x16(packHalf2x16(vec2($1.%s))).x"):format(("xyzw"):sub(index, index))
    end), ", ") .. ")"
  end,
  each = function(x) return constants.fit(x, types.f16) end,
}

numeric.select = {
  "any: T T bool -> T | any vector: T T B -> T",
  function(type) return "mix($1, $2, " .. types.with_scalar(type, types.bool).glsl .. "($3))" end,
  each = function(if_false, if_true, condition)
    if condition then return if_true end
    return if_false
  end,
}
for name, decisive in pairs { all = false, any = true } do
  numeric[name] = {
    "bool: T -> bool",
    function(type) return type.count and name .. "($1)" or "$1" end,
    fold = function(flags)
      local result = not decisive
      map(function(flag) if flag == decisive then result = decisive end end, flags)
      return result
    end,
  }
end

numeric.dot = {
  "number vector: T T -> S",
  function(type)
    local sum = table.concat({ "p.x", "p.y", "p.z", "p.w" }, " + ", 1, type.count)
    return type.scalar.class == "float" and "dot($1, $2)" or "$T p = $1 * $2; return " .. sum .. ";"
  end,
  fold = dot,
}
numeric.length = { "float: T -> S", "length($1)", fold = length }
numeric.distance = {
  "float: T T -> S", "distance($1, $2)",
  fold = function(a, b) return length(combine(1, a, -1, b)) end,
}
numeric.normalize = {
  "float vector: T -> T", "normalize($1)",
  fold = function(v) return combine(1 / length(v), v, 0, 0) end,
}
numeric.cross = {
  "float vec3: T T -> T", "cross($1, $2)",
  fold = function(a, b)
    return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
  end,
}
numeric.faceForward = {
  "float vector: T T T -> T", "faceforward($1, $2, $3)",
  fold = function(v, a, b) return combine(dot(a, b) < 0 and 1 or -1, v, 0, 0) end,
}
numeric.reflect = {
  "float vector: T T -> T", "reflect($1, $2)",
  fold = function(ray, normal) return combine(1, ray, -2 * dot(normal, ray), normal) end,
}
numeric.refract = {
  "float vector: T T S -> T", "refract($1, $2, $3)",
  fold = function(ray, normal, ratio)
    local cosine = dot(normal, ray)
    local k = 1 - ratio * ratio * (1 - cosine * cosine)
    return combine(k < 0 and 0 or ratio, ray, k < 0 and 0 or -(ratio * cosine + sqrt(k)), normal)
  end,
}
numeric.determinant = { "float square: T -> S", "determinant($1)", fold = determinant }
numeric.transpose = {
  "float matrix: T -> T", "transpose($1)",
  result = function(type) return types.matrix(type.scalar, type.element.count, type.count) end,
  fold = constants.transpose,
}

numeric.frexp = {
  "real: T -> T", "$R r; r.w_fract = frexp($1, r.w_exp); return r;",
  result = function(type, context)
    local exponent = types.with_scalar(type, types.i32)
    return structs.builtin_result(context, "frexp", "fract", type, "exp", exponent)
  end,
  fold = function(x)
    local function exponent(part) return select(2, constants.frexp(part)) end
    return { map(constants.frexp, x), (map(exponent, x)) }
  end,
}
numeric.modf = {
  "real: T -> T", "$R($1 - trunc($1), trunc($1))",
  result = function(type, context)
    return structs.builtin_result(context, "modf", "fract", type, "whole", type)
  end,
  fold = function(x)
    local whole = map(constants.truncate, x)
    return { combine(1, x, -1, whole), whole }
  end,
}
-- stylua: ignore end

return numeric
