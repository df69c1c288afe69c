-- The translator as text in, text out. wgsl_run_test.lua runs what it writes.
local embedded = require "gpubench.embedded"
local need = require "need"
local t = require "testing"

local function translate(source, options)
  need.vulkan_build()
  return require("bindings.vulkan.wgsl").translate(source, options)
end

local MAIN = "@compute @workgroup_size(1) fn main() {"

-- Declarations, on line 2 of a shader.
local BAD_DECLARATIONS = {
  ["@group(0) @binding(0) var image: texture_2d<f32>;"] = "'texture_2d' is not supported",
  ["@group(0) @binding(0) var s: sampler;"] = "'sampler' is not supported",
  ["@vertex fn v() {}"] = "@vertex is not supported",
  ["struct S { @location(0) x: f32 }"] = "@location is not supported",
  ["enable clip_distances;"] = "'enable clip_distances' is not supported",
  ["var<private> x: f64;"] = "'f64' is not supported",
  ["var<private> x: f16;"] = "needs 'enable f16;'",
  ["var<handle> x: f32;"] = "address space 'handle'",
  ["var x: f32;"] = "needs an address space",
  ["var<storage> x: f32;"] = "needs @group and @binding",
  ["@group(0) @binding(0) var<storage> x: bool;"] = "cannot hold bool",
  ["@group(0) @binding(0) var<uniform> x: array<f32>;"] = "cannot be kept in uniform",
  ["@group(0) @binding(0) var<storage> x: f32; @group(0) @binding(0) var<storage> y: f32;"] =
    "at one binding",
  ["var<workgroup> x: array<f32, 0>;"] = "size must be from 1",
  ["var<workgroup> x: atomic<f32>;"] = "atomic<f32> is not supported",
  ["struct S { a: array<f32>, b: f32 }"] = "come last",
  ["struct S { @size(2) a: f32 }"] = "@size of at least 4",
  ["struct S { @align(12) a: f32 }"] = "power of two",
  ["struct S { a: S }"] = "in terms of itself",
  ["const a = b; const b = a;"] = "in terms of itself",
  ["fn f() { g(); } fn g() { f(); }"] = "no recursion",
  ["fn f() -> i32 { if true { return 1; } }"] = "without returning",
  ["fn f() { return 1; }"] = "returns no value",
  ["const a = 1; fn a() {}"] = "already declared",
  ["const_assert 1 > 2;"] = "const_assert failed",
  ["alias P = ptr<function, i32>; fn f(a: P, b: P) { *a = *b; } fn g() { var x = 1; f(&x, &x); }"] =
    "two pointers into 'x'",
  ["/* open"] = "never closed",
}

-- Statements, on line 2 of an entry point.
local BAD_STATEMENTS = {
  ["discard;"] = "'discard' is not supported",
  ["textureBarrier();"] = "'textureBarrier' is not supported",
  ["let x = dpdx(1.0);"] = "'dpdx' is not supported",
  ["let x = y;"] = "unknown name 'y'",
  ["let x = 1"] = "expected ';'",
  ["let x = 1u + 1i;"] = "'+' does not apply to u32 and i32",
  ["let x = -1u;"] = "'-' does not apply to u32",
  ["let x: u32 = -1;"] = "-1 does not fit u32",
  ["let x: i32 = 1.0;"] = "must be i32, not abstract-float",
  ["let x = 2147483648i;"] = "does not fit i32",
  ["let x = 0x10000000000000000;"] = "does not fit abstract-int",
  ["const x = 9223372036854775807 + 1;"] = "overflows",
  ["let x = 1e39f;"] = "does not fit f32",
  ["let x = sqrt(-1.0);"] = "NaN does not fit",
  ["var x = 1; x /= 0;"] = "division by a constant zero",
  ["var x = 1; x <<= 32;"] = "32 bits or more",
  ["let x = 1 & 2 + 3;"] = "'+' after '&' needs parentheses",
  ["let x = true && true || true;"] = "needs parentheses",
  ["let x = 012;"] = "malformed number '012'",
  ["let x\u{A0}= 1;"] = "U+00A0",
  ["let x = 1 \u{2212} 1;"] = "U+2212",
  ["let x = 1; x = 2;"] = "cannot assign",
  ["var v = vec3f(); v.xy = vec2f();"] = "cannot assign",
  ["var x = 1.0; x++;"] = "'++' needs i32 or u32",
  ["let x = 1; let x = 2;"] = "already declared",
  ["let x = vec2(1, 2).z;"] = "no component 'z'",
  ["let x = array(1, 2)[2];"] = "index 2 is outside",
  ["let x = vec3f(1, 2);"] = "vec3<f32> cannot be made from",
  ["let x = min(1u, 1i);"] = "'min' does not take (u32, i32)",
  ["let x = bitcast<vec2u>(1u);"] = "does not take (u32)",
  ["abs(1);"] = "must be used",
  ["var x = 1; const y = x;"] = "must be a constant expression",
  ["if 1 {}"] = "must be bool",
  ["break;"] = "inside a loop or switch",
  ["switch 1 { case 1 {} }"] = "needs a 'default'",
  ["switch 1 { case 1, 1 {} default {} }"] = "'case 1' twice",
  ["loop { continuing { return; } }"] = "cannot leave a 'continuing'",
  ["loop { if true { continue; } let x = 1; continuing { break if x > 0; } }"] =
    "skips its declaration",
  ["let x = " .. ("("):rep(300) .. "1"] = "levels deep",
}

t.test("what is wrong or not supported is named, with its line", function()
  for template, cases in pairs {
    ["\n%s\n" .. MAIN .. "}"] = BAD_DECLARATIONS,
    [MAIN .. "\n%s\n}"] = BAD_STATEMENTS,
  } do
    for code, message in pairs(cases) do
      local glsl, problem = translate(template:format(code), { file = "k.wgsl" })
      t.equal(glsl, nil, code)
      t.contains(problem, "k.wgsl:2: ", code)
      t.contains(problem, message, code)
    end
  end
end)

t.test("entry points and overrides are checked", function()
  local function problem(source, options) return select(2, translate(source, options)) end
  local two = MAIN .. "} @compute @workgroup_size(1) fn other() {}"
  local sized = "override n: u32; @compute @workgroup_size(n) fn main() {}"
  t.equal(problem "", "shader: the shader has no @compute function")
  t.contains(problem(two), "choose one of main, other")
  t.contains(problem(two, { entry = "third" }), "no entry point 'third', only: main, other")
  t.contains(problem(sized), "override 'n' has no default")
  t.contains(problem(sized, { overrides = { n = 1.5 } }), "is u32, and cannot be 1.5")
  t.contains(problem(sized, { overrides = { n = 1, m = 1 } }), "sets 'm'")
  t.contains(translate(sized, { overrides = { n = "96" } }), "local_size_x = 96")
end)

local function bundled(name) return embedded.read("kernels/" .. name) end

t.test("line endings and a byte-order mark change nothing", function()
  local source = bundled "matmul_tile64.wgsl"
  local clean = assert(translate(source))
  local crlf, cr = source:gsub("\n", "\r\n"), source:gsub("\n", "\r")
  for _, saved in ipairs { crlf, cr, "\u{FEFF}" .. source } do
    t.equal(translate(saved), clean)
  end
end)

t.test("guards are left out where a constant shows that none is needed", function()
  local glsl = translate(MAIN .. "var x = 9u; for (var i = 0u; i < 4; i++) { x = (x / 3) >> 1; } }")
  t.contains(glsl, "w_x = ((w_x / 3u) >> 1u);")
  t.contains(glsl, "for (; (w_i < 4u); w_i = (w_i + 1u)) {")
end)

-- Swaps, drops and repeats tokens of real shaders. The bundled ones and the test programs between
-- them use all of the grammar.
local function mutants(count)
  local seeds, pool, list = {}, {}, {}
  local function add(source)
    local tokens = {}
    for word, other in source:gsub("//[^\n]*", ""):gmatch "([%w_.]*)([^%w_.]?)" do
      tokens[#tokens + 1] = word ~= "" and word or nil
      tokens[#tokens + 1] = other:find "[%g\x80-\xFF]" and other or " "
    end
    seeds[#seeds + 1] = tokens
    table.move(tokens, 1, #tokens, #pool + 1, pool)
  end
  add(bundled "matmul_tile16.wgsl")
  for _, program in ipairs(dofile(t.source .. "/wgsl/lib/programs.lua")) do
    add(program.source)
  end
  for i = 1, count do
    local tokens = { table.unpack(seeds[i % #seeds + 1]) }
    local at, other
    repeat
      at, other = math.random(#tokens), pool[math.random(#pool)]
      local alike = (tokens[at]:find "%w" == nil) == (other:find "%w" == nil)
    until tokens[at] ~= " " and other ~= " " and (alike or i % 8 == 0)
    tokens[at] = ({ "", other .. " " .. tokens[at], string.char(math.random(0, 255)) })[i % 16]
      or other
    list[i] = table.concat(tokens)
  end
  return list
end

t.test("a damaged shader is refused with a line, or gives GLSL that compiles", function()
  need.vulkan_build()
  math.randomseed(tonumber(os.getenv "FUZZ_SEED" or 5))
  local accepted = {}
  for _, source in ipairs(mutants(tonumber(os.getenv "FUZZ_COUNT" or 600))) do
    local ok, glsl, problem = pcall(translate, source)
    assert(ok, ("%s\n%s"):format(glsl, source))
    assert(glsl or problem:find "^shader:%d+: " or problem:find "no @compute", problem)
    accepted[#accepted + 1] = glsl and ("%q,"):format(source)
  end
  assert(#accepted > 10, "too few mutants were valid to say anything")
  local folder = t.folder {
    ["s.lua"] = "local sources = {" .. table.concat(accepted) .. [[}
      benchmark "b" { axes = { i = range(1, #sources) }, setup = function(p)
        local ok, problem = pcall(vulkan.kernel, { source = sources[p.i], language = "wgsl" })
        local past_a_limit = not ok and (problem:find "past the" or problem:find "too large")
        assert(ok or past_a_limit, tostring(problem) .. "\n" .. sources[p.i])
        return {}
      end }]],
  }
  local checked = t.command { t.real, "check", folder .. "/s.lua" }
  t.equal(checked.status, 0, checked.stdout .. checked.stderr)
end)
