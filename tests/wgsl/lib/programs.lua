-- Small WGSL programs for one thread. Each passes integers to `emit`, which must be the listed
-- ones. `hidden(x)` is x, in a way that no compiler can see through.
local PRELUDE = [[
@group(0) @binding(0) var<storage, read_write> out: array<i32>;
var<private> emitted = 0;
fn emit(x: i32) { emitted++; out[emitted] = x; out[0] = emitted; }
fn hidden(x: i32) -> i32 { return x + i32(arrayLength(&out)) - 64; }
var<private> counter = 0;
fn next() -> i32 { counter += 1; return counter; }
]]

-- name = { module scope, the entry point's body, what it emits }
local PROGRAMS = {}

PROGRAMS.order = { "fn pair(a: i32, b: i32) -> i32 { return 10 * a + b; }", [[
  emit(counter + next() * 10 + counter * 100);
  emit(pair(counter, next()));
  var a = array(0, 0, 0, 0, 0, 0, 0, 0);
  a[counter] = next();
  emit(a[2]);
  counter += next();
  emit(counter);
  counter = 0;
  a[next()] += 5;
  emit(a[1] * 10 + counter);
  let v = vec3(counter, next(), counter);
  emit(v.x * 100 + v.y * 10 + v.z);
  var grid: array<array<i32, 4>, 4>;
  grid[counter][next()] = 9;
  emit(grid[2][3]);
  _ = next();
  emit(counter);
]], { 110, 12, 3, 7, 51, 122, 9, 4 } }

PROGRAMS.short_circuits = { "", [[
  emit(i32(hidden(0) == 1 && next() > 0));
  emit(i32(hidden(1) == 1 || next() > 0));
  emit(i32(false && next() > 0));
  emit(counter);
  emit(i32(counter == 0 && next() == 1 && (next() == 9 || next() == 3)));
  emit(i32((hidden(0) == 1) & (next() > 0)));
  emit(select(next(), next(), true));
  emit(counter + i32(true && next() > 0));
]], { 0, 1, 0, 0, 1, 0, 6, 7 } }

PROGRAMS.loops = { "", [[
  var i = 0;
  loop {
    let twice = 2 * i;
    var fresh: array<i32, 2>;
    fresh[hidden(1)] += 1;
    if i == 1 { continue; }
    switch i { case 2 { continue; } default { break; } }
    emit(100 + fresh[1]);
    continuing { emit(twice); i++; break if twice >= 6; }
  }
  loop { if i >= 6 { break; } continuing { let step = 1; i += step; } }
  emit(i);
  for (var j = 0; next() < 5; j += next() - counter + 1) { if j == 0 { continue; } emit(j); }
  while next() < 8 { emit(counter); }
  for (var j = 3u; j > 0; j--) { let j = j * 10; if j == 20 { continue; } emit(i32(j)); }
  for (;;) { break; }
]], { 101, 0, 2, 4, 101, 6, 6, 1, 6, 7, 30, 10 } }

PROGRAMS.branches = { [[
  const two = 2;
  fn classify(x: u32) -> i32 {
    switch x { case 0, 1u: { return 10; } case 5, default, { return 30; } case two { return 20; } }
  }
  fn first_above(x: i32) -> i32 { loop { if next() > x { return counter; } } }
]], [[
  for (var i = 0u; i < 4; i++) { emit(classify(i)); }
  if next() == 0 { emit(1); } else if next() == 2 { emit(2); } else if next() > 0 { emit(3); }
  if false { emit(4); } else { }
  emit(first_above(4));
  if hidden(1) == 1 { return; }
  emit(5);
]], { 10, 10, 20, 30, 2, 5 } }

PROGRAMS.pointers = { [[
  struct Pair { a: i32, b: array<vec2i, 3> }
  var<private> pairs: array<Pair, 2>;
  var<workgroup> team: array<i32, 4>;
  fn swap(a: ptr<function, i32>, b: ptr<function, i32>) { let t = *a; *a = *b; *b = t; }
  fn forward(p: ptr<function, Pair>, q: ptr<function, i32>) { swap(&p.a, q); (*p).b[1].y++; }
  fn sum(a: ptr<function, i32>, b: ptr<function, i32>) -> i32 { return *a + *b; }
  fn bump(p: ptr<private, vec2i>) -> i32 { p.x += 5; return pairs[1].b[2].x; }
  fn through(p: ptr<private, Pair>, i: u32) -> i32 { return bump(&p.b[i]); }
  fn put(p: ptr<workgroup, i32>, x: i32) { *p = x; }
  fn count(p: ptr<storage, array<i32>, read_write>) -> u32 { return arrayLength(p); }
]], [[
  var pair = Pair(1, array<vec2i, 3>());
  var other = 2;
  forward(&pair, &other);
  emit(pair.a * 100 + other * 10 + pair.b[1].y);
  emit(sum(&other, &other));
  var i = hidden(1);
  let p = &pairs[i];
  i = 0;
  emit(through(p, 2));
  emit(through(&pairs[0], 2) + pairs[0].b[2].x);
  put(&team[hidden(3)], 7); put(&team[0], 8);
  emit(team[3] * 10 + team[0]);
  emit(i32(count(&out)));
  *&other = 4;
  emit(other);
]], { 211, 2, 5, 10, 78, 64, 4 } }

PROGRAMS.names = { [[
  fn uses_later() -> Later { return Later(late); }
  const late = earlier + 1;
  const earlier = 41;
  alias Later = float;
  struct float { gl_Position: i32 }
  fn min(a: i32, b: i32) -> i32 { return a * b; }
  const größe = 1; const grüße = 2; const a__b = 3; const a_b = 4;
]], [[
  emit(uses_later().gl_Position);
  emit(min(3, 4));
  var uint = 1; var main = 2; var größe = größe; var grüße = grüße; var a__b = a__b; var a_b = a_b;
  { let uint = uint + 10; { var uint = uint * 2; uint++; emit(uint); } }
  emit(uint + main + größe * 10 + grüße * 100 + a__b * 1000 + a_b * 10000);
  let vec3 = 5; let f32 = 6;
  emit(vec3 /* a /* nested */ comment */ + f32--1);
  let less = array<bool, 1 << 1>((vec3 < f32), f32 > vec3);
  var v: vec2<i32>= vec2();
  emit(v.y + i32(less[1]));
]], { 42, 12, 23, 43213, 12, 1 } }

PROGRAMS.abstract_numbers = { [[
  const big = 1 << 40;
  const table = array(1, 2.5, 3);
  const_assert big / 1024 == 1073741824;
]], [[
  emit(big >> 38);
  emit(7 / 2 + i32(7 / 2.0 * 10));
  emit(i32(table[hidden(1)] * 2));
  let as_float: f32 = 3;
  emit(i32(as_float / 2 * 10));
  emit(i32(16777217.0 - 16777216.0) * 10 + i32(16777217f - 16777216f));
  emit(-2147483648);
  emit(i32(0xFFFFFFFFu));
  emit(i32(0x1.8p1 + 1e1 + .5 + 2. + 0x.8));
  emit(1 << u32(hidden(4)));
  emit(vec3(1, 2, 3).zyx[hidden(0)] + vec4(vec2(4), 5, 6).b);
]], { 4, 38, 5, 15, 10, -2147483648, -1, 16, 16, 8 } }

PROGRAMS.composites = { [[
  struct Inner { v: vec3f, @size(32) m: mat2x2f }
  struct Outer { flag: bool, inner: array<Inner, 2> }
  const unit = Inner(vec3(1, 2, 3), mat2x2(4, 5, 6, 7));
  var<private> preset = Outer(true, array(Inner(), unit));
  fn made() -> array<i32, 2> { return array(next(), next()); }
]], [[
  var outer: Outer;
  emit(i32(outer.flag) + i32(outer.inner[1].m[1][1]));
  let before = outer;
  outer = preset;
  outer.inner[1].m[1] *= 2;
  outer.inner[1].v[hidden(2)] += 1;
  emit(i32(outer.inner[1].m[1].y + outer.inner[1].v.z * 100 + before.inner[1].v.z));
  emit(i32(preset.inner[hidden(1)].m[1][0]));
  emit(made()[1]);
  var v = vec2f(1, 2);
  v *= unit.m;
  emit(i32(v.x * 100 + v.y));
  var bits = 6u;
  bits <<= 2; bits |= 1; bits ^= 8; bits &= 31; bits %= 10; bits /= 2; bits >>= 1;
  emit(i32(bits));
]], { 0, 414, 6, 2, 1420, 1 } }

PROGRAMS.overrides = {
  "override a = 1; @id(7) override b: f32; override c: bool; override d = a * 2; override e: u32;",
  "var sized: array<i32, d>; sized[d - 1] = a; emit(sized[9]); emit(i32(b * 2)); emit(i32(c));",
  { 5, 3, 1 },
  defines = { a = 5, b = 1.5, c = true },
}

PROGRAMS.f16 = { "enable f16;", [[
  let x = f16(hidden(2048));
  emit(i32(x + 2h));
  emit(i32(2049h) + i32(f16(0.1) * 1000));
  emit(i32(dot(vec2h(1.5, 2), vec2(x / 1024))));
  emit(i32((mat2x2h(1, 2, 3, 4) * vec2(x / 2048)).y));
  emit(bitcast<i32>(vec2(x / 2048, 2)));
  emit(bitcast<i32>(vec2(1h, 2)));
  emit(i32(bitcast<vec4h>(vec2(0, hidden(0x42000000))).w));
  emit(i32(saturate(x) + x % 5 + clamp(x, 0, 10) + smoothstep(0, 1, x) + modf(x).fract));
]], { 2050, 2148, 7, 6, 0x40003C00, 0x40003C00, 3, 15 }, needs = "f16" }

local list = {}
for name, program in pairs(PROGRAMS) do
  program.name, program.emits = name, program[3]
  program.source =
    ("%s\n%s@compute @workgroup_size(1) fn main() {\n%s}"):format(program[1], PRELUDE, program[2])
  list[#list + 1] = program
end
table.sort(list, function(a, b) return a.name < b.name end)
return list
