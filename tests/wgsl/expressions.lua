-- Runs WGSL's operators and built-in functions against values computed here: on scalars, on
-- vectors, and as constant expressions, which the translator computes itself.
local MIN, MAX, ALL = -(1 << 31), (1 << 31) - 1, (1 << 32) - 1
local SAMPLES, CONSTANT_STRIDE = 64, 3

-- An operand is i32, u32, any f32, a positive one, one within (-1, 1), a large one, or a bool.
local TYPES = { i = "i32", u = "u32", f = "f32", p = "f32", s = "f32", l = "f32", b = "bool" }
local EDGES = {
  i = { 7, -7, 3, -1, 0, MIN, MAX, 33 },
  u = { 7, 3, 0, 1, ALL, 1 << 31, 33, 20 },
  f = { 2.5, -2.5, 0.75, -1.25, 3.5, 0.5, -7.75, 1 },
  p = { 1.5, 2, 1.25, 9, 3.75, 7, 1.125, 4 },
  s = { 0.5, -0.25, 0.125, -0.75, 0.875, 0.0625, -0.5, 0.25 },
  l = { 2.75, -2.75, 3e9, -3e9, 2 ^ 70, -2 ^ 70, 0.5, 2 ^ 31 },
  b = { true, false, true, true, false, false, true, false },
}

local function signed(x) return (x - MIN & ALL) + MIN end
local function trunc(x) return x < 0 and math.ceil(x) or math.floor(x) end
local function clamp(x, low, high) return math.min(math.max(x, low), high) end
local function binary(x)
  local digits = ""
  for i = 31, 0, -1 do digits = digits .. (x >> i & 1) end
  return digits
end
local function half(x) return x < 0 and -half(-x) or x // 2 ^ -10 * 2 ^ -10 end

-- { operands > result, WGSL, Lua }. A second result of true marks a constant that WGSL refuses.
-- In the WGSL, I, U, F and B are types of the operands' shape.
local function undivided(a, b) return b == 0 or (a == MIN and b == -1) end
local GROUPS = {}
GROUPS.integers = {
  { "ii>i", "a + b * a - -b", function(a, b) return a + b * a + b end },
  { "uu>u", "a * b - a", function(a, b) return a * b - a end },
  { "ii>i", "a / b",
    function(a, b) return undivided(a, b) and a or trunc(a / b), undivided(a, b) end },
  { "ii>i", "a % b", function(a, b) return b == 0 and 0 or math.fmod(a, b), undivided(a, b) end },
  { "uu>u", "a / b", function(a, b) return b == 0 and a or a // b, b == 0 end },
  { "uu>u", "a % b", function(a, b) return b == 0 and 0 or a % b, b == 0 end },
  { "i>i", "a % 3 + a / -2", function(a) return math.fmod(a, 3) + trunc(a / -2) end },
  { "i>i", "a / -1", function(a) return -a, a == MIN end },
  { "iu>i", "a << b",
    function(a, b) return a << b % 32, b > 31 or signed(a << b) ~= a * 2 ^ b end },
  { "iu>i", "a >> b", function(a, b) return a // (1 << b % 32), b > 31 end },
  { "uu>u", "a >> b", function(a, b) return a >> b % 32, b > 31 end },
  { "ii>i", "(a & b) ^ (~a | b)", function(a, b) return (a & b) ~ (~a | b) end },
  { "ii>b", "(a < b) | (a == b)", function(a, b) return a <= b end },
  { "uu>b", "(a >= b) & !(a != b)", function(a, b) return a == b end },
  { "bb>b", "a != b", function(a, b) return a ~= b end },
  { "i>i", "abs(a) + sign(a)", function(a) return math.abs(a) + clamp(a, -1, 1) end },
  { "uu>u", "max(abs(a), b) - min(a, b)", function(a, b) return math.abs(a - b) end },
  { "iii>i", "clamp(a, b, c)", clamp },
  { "iib>i", "select(a, b, c)", function(a, b, c) return c and b or a end },
}
GROUPS.casts = {
  { "l>i", "I(a)", function(a) return trunc(clamp(a, MIN, 2147483520)) end },
  { "l>u", "U(a)", function(a) return trunc(clamp(a, 0, 4294967040)) end },
  { "i>u", "U(a)", function(a) return a end },
  { "u>i", "I(a)", function(a) return a end },
  { "u>f", "F(a)", function(a) return a end },
  { "i>b", "B(a)", function(a) return a ~= 0 end },
  { "b>f", "F(a)", function(a) return a and 1 or 0 end },
  { "f>i", "bitcast<I>(a)", function(a) return (("i4"):unpack(("f"):pack(a))) end },
  { "f>f", "bitcast<F>(bitcast<U>(a) ^ U(0x80000000))", function(a) return -a end },
  { "p>f", "quantizeToF16(a / 16 + 1.0001)", function(a) return half(a / 16 + 1) end },
}
GROUPS.bits = {
  { "i>i", "countOneBits(a)", function(a) return select(2, binary(a):gsub("1", "")) end },
  { "i>i", "countLeadingZeros(a)", function(a) return #binary(a):match "^0*" end },
  { "u>u", "countTrailingZeros(a)", function(a) return #binary(a):match "0*$" end },
  { "u>u", "firstLeadingBit(a)", function(a) return 31 - #binary(a):match "^0*" end },
  { "i>i", "firstLeadingBit(a)",
    function(a) return 31 - #binary(a):match(a < 0 and "1*" or "0*") end },
  { "i>i", "firstTrailingBit(a)", function(a) return a == 0 and -1 or #binary(a):match "0*$" end },
  { "u>u", "reverseBits(a)", function(a) return tonumber(binary(a):reverse(), 2) end },
  { "i>i", "extractBits(a, 1, 3)", function(a) return (a // 2 + 4) % 8 - 4 end },
  { "uu>u", "insertBits(a, b, 4, 8)", function(a, b) return a & ~0xFF0 | b % 256 * 16 end },
  {
    "uuu>u", "extractBits(a, b, c)", scalar = true,
    function(a, b, c) return a >> b & (1 << c) - 1, b + c > 32 end,
  },
  {
    "uuu>u", "insertBits(a, 0xFFFFFFFF, b, c)", scalar = true,
    function(a, b, c) return a | (1 << c) - 1 << b, b + c > 32 end,
  },
}
GROUPS.floats = {
  { "ff>f", "a * b - a / b + -a", function(a, b) return a * b - a / b - a end },
  { "f>f", "a % 2", function(a) return math.fmod(a, 2) end },
  { "ff>b", "a > b", function(a, b) return a > b end },
  { "f>f", "round(a)", function(a) return a % 2 == 0.5 and a // 1 or (a + 0.5) // 1 end },
  { "f>f", "floor(a) + 8 * ceil(a)", function(a) return a // 1 + 8 * math.ceil(a) end },
  { "f>f", "trunc(a) + 8 * fract(a)", function(a) return trunc(a) + 8 * (a % 1) end },
  { "f>f", "saturate(a) + sign(a)", function(a) return clamp(a, 0, 1) + (a < 0 and -1 or 1) end },
  { "ff>f", "step(a, b)", function(a, b) return a <= b and 1 or 0 end },
  { "fff>f", "fma(a, b, c)", function(a, b, c) return a * b + c end },
  { "ffs>f", "mix(a, b, c)", function(a, b, c) return a + (b - a) * c end },
  { "s>f", "smoothstep(F(1), F(-1), a)", function(a) return (1 - a) ^ 2 * (2 + a) / 4 end },
  { "f>f", "ldexp(a, I(3))", function(a) return 8 * a end },
  { "f>f", "modf(a).whole + 8 * modf(a).fract",
    function(a) return trunc(a) + 8 * math.fmod(a, 1) end },
  { "p>i", "frexp(a).exp", function(a) return math.floor(math.log(a, 2)) + 1 end },
  { "p>f", "frexp(-a).fract", function(a) return -a / 2 ^ (math.log(a, 2) // 1 + 1) end },
  { "f>f", "degrees(a) + radians(a)", function(a) return math.deg(a) + math.rad(a) end },
}
GROUPS.transcendentals = {
  { "f>f", "sin(a) + 2 * cos(a)", function(a) return math.sin(a) + 2 * math.cos(a) end },
  { "s>f", "tan(a) + 2 * atan(a)", function(a) return math.tan(a) + 2 * math.atan(a) end },
  { "s>f", "asin(a) + 2 * acos(a)", function(a) return math.asin(a) + 2 * math.acos(a) end },
  { "ff>f", "atan2(a, b)", math.atan },
  { "s>f", "cosh(a) - sinh(a)", function(a) return math.exp(-a) end },
  { "s>f", "tanh(a)", function(a) return (math.exp(2 * a) - 1) / (math.exp(2 * a) + 1) end },
  { "s>f", "asinh(sinh(a)) + atanh(tanh(a))", function(a) return 2 * a end },
  { "p>f", "acosh(cosh(a))", function(a) return a end },
  { "f>f", "exp(a) + exp2(a)", function(a) return math.exp(a) + 2 ^ a end },
  { "p>f", "log(a) + 2 * log2(a)", function(a) return math.log(a) + 2 * math.log(a, 2) end },
  { "p>f", "sqrt(a) + 2 * inverseSqrt(a)", function(a) return a ^ 0.5 + 2 / a ^ 0.5 end },
  { "ps>f", "pow(a, b)", function(a, b) return a ^ b end },
}

local function bytes(word, format) return { format:rep(4):unpack(("<I4"):pack(word)) } end
local function packed(format, ...) return (("<I4"):unpack(("<" .. format):pack(...))) end
local function norm(x, low, scale) return math.floor(0.5 + scale * clamp(x, low, 1)) end
local function byte_dot(format)
  return function(a, b)
    a, b = bytes(a, format), bytes(b, format)
    return a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4]
  end
end
GROUPS.packing = {
  scalar = true,
  { "sf>u", "pack4x8snorm(vec4(a, b, 0, 1))",
    function(a, b) return packed("bbbb", norm(a, -1, 127), norm(b, -1, 127), 0, 127) end },
  { "sf>u", "pack4x8unorm(vec4(1, 0, a, b))",
    function(a, b) return packed("BBBB", 255, 0, norm(a, 0, 255), norm(b, 0, 255)) end },
  { "sf>u", "pack2x16snorm(vec2(a, b))",
    function(a, b) return packed("hh", norm(a, -1, 32767), norm(b, -1, 32767)) end },
  { "sf>u", "pack2x16unorm(vec2(a, b))",
    function(a, b) return packed("HH", norm(a, 0, 65535), norm(b, 0, 65535)) end },
  { "f>f", "unpack2x16float(pack2x16float(vec2(1, a))).y", function(a) return a end },
  { "b>u", "pack2x16float(vec2(f32(a), -2))",
    function(a) return a and 0xC0003C00 or 0xC0000000 end },
  { "u>f", "unpack4x8snorm(a).w", function(a) return math.max(bytes(a, "b")[4] / 127, -1) end },
  { "u>f", "unpack4x8unorm(a).x", function(a) return a % 256 / 255 end },
  { "u>f", "unpack2x16snorm(a).y",
    function(a) return math.max(signed(a) // 65536 / 32767, -1) end },
  { "u>f", "unpack2x16unorm(a).y", function(a) return (a >> 16) / 65535 end },
  { "ii>u", "pack4xI8(vec4(a, 1, -2, b))",
    function(a, b) return packed("BbbB", a % 256, 1, -2, b % 256) end },
  { "u>u", "pack4xU8(vec4(0, a, 0, 1))", function(a) return packed("BBBB", 0, a % 256, 0, 1) end },
  { "i>u", "pack4xI8Clamp(vec4(a, 0, 0, 1))",
    function(a) return packed("bbbb", clamp(a, -128, 127), 0, 0, 1) end },
  { "u>u", "pack4xU8Clamp(vec4(0, 0, a, 0))", function(a) return math.min(a, 255) << 16 end },
  { "u>i", "unpack4xI8(a).x", function(a) return bytes(a, "b")[1] end },
  { "u>u", "unpack4xU8(a).z", function(a) return bytes(a, "B")[3] end },
  { "uu>i", "dot4I8Packed(a, b)", byte_dot "b" },
  { "uu>u", "dot4U8Packed(a, b)", byte_dot "B" },
}
GROUPS.geometry = {
  scalar = true,
  { "ii>i", "dot(vec3(a, 2, b), vec3(3, b, a))", function(a, b) return 3 * a + 2 * b + a * b end },
  { "ff>f", "dot(vec2(a, 2), vec2(3, b))", function(a, b) return 3 * a + 2 * b end },
  { "ff>f", "length(vec2(a, b)) + length(a)",
    function(a, b) return (a * a + b * b) ^ 0.5 + math.abs(a) end },
  { "ff>f", "distance(vec2(a, 3), vec2(b, 0))", function(a, b) return ((a - b) ^ 2 + 9) ^ 0.5 end },
  { "ff>f", "normalize(vec2(a, b)).y", function(a, b) return b / (a * a + b * b) ^ 0.5 end },
  { "ff>f", "dot(cross(vec3(a, b, 1), vec3(2, 3, 5)), vec3(1, 10, 100))",
    function(a, b) return 5 * b - 3 + 10 * (2 - 5 * a) + 100 * (3 * a - 2 * b) end },
  { "ff>f", "reflect(vec2(a, b), vec2(0, 1)).y", function(_, b) return -b end },
  { "ff>f", "faceForward(vec2(a), vec2(b, 0), vec2(1)).x",
    function(a, b) return b < 0 and a or -a end },
  { "p>f", "refract(vec2(0.6, -0.8), vec2(0, 1), a).y",
    function(a) return -math.max(1 - 0.36 * a * a, 0) ^ 0.5 end },
  { "ff>f", "mix(vec2(0, a), vec2(0, b), 0.25).y", function(a, b) return 0.75 * a + 0.25 * b end },
  { "ff>f", "determinant(mat3x3(a, 1, 0, 2, b, 0, 7, 8, 3))",
    function(a, b) return 3 * (a * b - 2) end },
  { "ff>f", "(mat2x3(a, 1, 2, b, 3, 4) * vec2(5, 6)).x", function(a, b) return 5 * a + 6 * b end },
  { "ff>f", "(vec3(5, 6, 7) * mat2x3(a, 1, 2, b, 3, 4)).y", function(_, b) return 5 * b + 46 end },
  { "ff>f", "(mat2x3(a, 1, 2, b, 3, 4) * mat4x2(0, 0, 0, 0, 0, 0, 5, 6))[3][0]",
    function(a, b) return 5 * a + 6 * b end },
  { "ff>f", "transpose(2 * mat2x3(0, 0, a, 0, 0, 0) - mat2x3(vec3(b), vec3()))[2].x",
    function(a, b) return 2 * a - b end },
  { "bb>b", "all(vec2(a, b)) == any(vec3(a, b, false))", function(a, b) return a == b end },
  { "fb>f", "select(vec2(a), vec2(9), b).y", function(a, b) return b and 9 or a end },
}

-- Every pair of edge values meets within the samples.
local function operand(kind, position, sample)
  local index = ({ sample, sample // 8 + sample, sample // 3 })[position]
  return EDGES[kind][index % 8 + 1]
end

local function literal(kind, value)
  local format = kind == "b" and "%s" or TYPES[kind] == "f32" and "f32(%a)" or TYPES[kind] .. "(%d)"
  return format:format(value)
end

local function wanted(row, sample)
  local values = {}
  for position, kind in row[1]:match "^%a+":gmatch "()(.)" do
    values[position] = operand(kind, position, sample)
  end
  return row[3](table.unpack(values))
end

-- A block that computes one row and stores its bits. Without `sample` it reads the tables.
local function block(row, form, slot, sample)
  local operands, result = row[1]:match "^(%a+)>(%a)$"
  local shape, lines = form == "vector" and "vec3<%s>" or "%s", {}
  for position, kind in operands:gmatch "()(.)" do
    local value = sample and literal(kind, operand(kind, position, sample))
      or ("edges_%s[index[%d] %% 8]"):format(kind, position - 1)
    lines[position] = ("%s %s = %s(%s);"):format(sample and "const" or "let",
      ("abc"):sub(position, position), shape:format(TYPES[kind]), value)
  end
  local expression = row[2]:gsub("%f[%w][IUFB]%f[(>]", function(letter)
    return shape:format(TYPES[letter:lower()])
  end)
  return ("{ %s %s r: %s = %s; out[%s] = %s(r%s); }\n"):format(table.concat(lines, " "),
    sample and "const" or "let", shape:format(TYPES[result]), expression, slot,
    result == "b" and "u32" or "bitcast<u32>", form == "vector" and ".z" or "")
end

local function shader(group, form, constant)
  local text = { "@group(0) @binding(0) var<storage, read_write> out: array<u32>;\n" }
  for kind, list in pairs(EDGES) do
    local items = {}
    for i, value in ipairs(list) do items[i] = literal(kind, value) end
    text[#text + 1] = ("const edges_%s = array(%s);\n"):format(kind, table.concat(items, ", "))
  end
  text[#text + 1] = "@compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {\n"
  text[#text + 1] = "let index = vec3(id.x, id.x / 8 + id.x, id.x / 3);\n"
  local checks = {}
  for r, row in ipairs(group) do
    local first = (r - 1) * SAMPLES
    local applies = form == "scalar" or not row.scalar
    text[#text + 1] = applies and not constant and block(row, form, first .. " + id.x") or ""
    for sample = 0, applies and SAMPLES - 1 or -1, constant and CONSTANT_STRIDE or 1 do
      local want, refused = wanted(row, sample)
      if not (constant and refused == true) then
        text[#text + 1] = constant and block(row, form, first + sample, sample) or ""
        checks[#checks + 1] = { row = row, sample = sample, slot = first + sample, want = want }
      end
    end
  end
  return table.concat(text) .. "}", checks
end

local function verify(check, bits)
  local kind, want = check.row[1]:sub(-1), check.want
  local got = kind == "f" and ("f"):unpack(("I4"):pack(bits)) or bits
  if kind == "b" then want = want and 1 or 0 end
  local passes = kind == "f" and math.abs(got - want) <= 1e-3 * math.max(1, math.abs(want))
    or kind ~= "f" and got == math.tointeger(want) & ALL
  assert(passes, ("%s, sample %d: got %s, want %s"):format(check.row[2], check.sample, got, want))
end

benchmark "expressions" {
  axes = {
    group = { "integers", "casts", "bits", "floats", "transcendentals", "packing", "geometry" },
    form = { "scalar", "vector" },
    constant = { false, true },
  },
  where = function(p) return p.form == "scalar" or not GROUPS[p.group].scalar end,
  setup = function(p)
    local source, checks = shader(GROUPS[p.group], p.form, p.constant)
    local out = vulkan.alloc("u32", #GROUPS[p.group] * SAMPLES)
    vulkan.kernel { source = source, language = "wgsl" }:launch { grid = SAMPLES, args = { out } }
    local results = out:download()
    for _, check in ipairs(checks) do
      verify(check, results[check.slot])
    end
    return { metrics = { compared = #checks } }
  end,
}
