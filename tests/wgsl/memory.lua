-- Runs WGSL that shares memory: buffer layouts, push constants, workgroup memory, atomics and
-- subgroups.
local OUT = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;\n"

local function run(source, grid, ...)
  vulkan.kernel { source = source, language = "wgsl" }:launch { grid = grid, args = { ... } }
end

local function case(name, body)
  benchmark(name) { setup = function() return body() or {} end }
end

local function listed(values)
  return function(i) return values[i + 1] end
end

-- Random types, with their layout computed by the rules of the specification.
local function round_up(size, align) return (size + align - 1) // align * align end

local function random_type(depth, structs)
  local choice = math.random(depth == 0 and 3 or 6)
  local rows, columns = choice == 1 and 1 or math.random(2, 4), math.random(2, 4)
  local column_align = rows == 3 and 16 or 4 * rows
  if choice == 1 then return { name = "f32", size = 4, align = 4, leaves = { [""] = 0 } } end
  local type = { leaves = {} }
  local function add(selector, offset, part)
    for path, at in pairs(part.leaves) do type.leaves[selector .. path] = offset + at end
  end
  if choice <= 3 then
    local last = ("[%d]"):format(rows - 1)
    local column = { leaves = { ["[0]"] = 0, [last] = 4 * rows - 4 } }
    type.name, type.size, type.align = ("vec%df"):format(rows), 4 * rows, column_align
    if choice == 2 then add("", 0, column) return type end
    type.name, type.size = ("mat%dx%df"):format(columns, rows), columns * column_align
    add(("[%d]"):format(columns - 1), (columns - 1) * column_align, column)
  elseif choice == 4 then
    local element = random_type(depth - 1, structs)
    local stride = round_up(element.size, element.align)
    type.name, type.size, type.align = "array<" .. element.name .. ", 2>", 2 * stride, element.align
    add("[1]", stride, element)
  else
    local members, offset = {}, 0
    type.align = 1
    for m = 1, math.random(3) do
      local part = random_type(depth - 1, structs)
      local align = math.random(3) == 1 and part.align << math.random(2) or part.align
      local size = math.random(3) == 1 and part.size + math.random(20) or part.size
      members[m] = ("@align(%d) @size(%d) m%d: %s"):format(align, size, m, part.name)
      offset = round_up(offset, align)
      add(".m" .. m, offset, part)
      offset, type.align = offset + size, math.max(type.align, align)
    end
    type.name, type.size = "S" .. #structs, round_up(offset, type.align)
    structs[#structs + 1] = ("struct %s { %s }\n"):format(type.name, table.concat(members, ", "))
  end
  return type
end

-- The buffer holds 0, 1, 2..., so what is read from a place is that place's offset.
benchmark "layout" {
  axes = { space = { "storage", "uniform" }, round = { 1, 2, 3 } },
  setup = function(p)
    math.randomseed(p.round)
    local structs, members, reads, offsets, offset = {}, {}, {}, {}, 0
    for m = 1, 8 do
      local type = random_type(3, structs)
      members[m], offset = ("m%d: %s"):format(m, type.name), round_up(offset, type.align)
      for path, at in pairs(type.leaves) do
        reads[#reads + 1] = ("out[%d] = u32(data.m%d%s);"):format(#offsets, m, path)
        offsets[#offsets + 1] = (offset + at) // 4
      end
      offset = offset + type.size
    end
    local out = vulkan.alloc("u32", #offsets)
    run(OUT .. table.concat(structs) .. ([[
      struct All { %s }
      @group(1) @binding(0) var<%s> data: All;
      @compute @workgroup_size(1) fn main() { %s }
    ]]):format(table.concat(members, ", "), p.space, table.concat(reads, "\n")),
      1, out, vulkan.alloc("f32", 4096):fill "iota")
    expect(out, listed(offsets))
    return {}
  end,
}

case("stores_spare_padding", function()
  local data = vulkan.alloc("u32", 20):fill(9)
  run([[
    struct Padded { @size(8) a: u32, @align(16) b: vec3u }
    struct Data { count: u32, items: array<array<Padded, 2>> }
    @group(0) @binding(0) var<storage, read_write> data: Data;
    @compute @workgroup_size(1) fn main() {
      data.items[0] = array(Padded(1, vec3(2)), Padded(3, vec3(4)));
      data.count = arrayLength(&data.items);
    }]], 1, data)
  expect(data, listed { 1, 9, 9, 9, 1, 9, 9, 9, 2, 2, 2, 9, 3, 9, 9, 9, 4, 4, 4, 9 })
end)

case("f16_layout", function()
  if not vulkan.device().f16 then skip "no f16" end
  local out = vulkan.alloc("u32", 4)
  run("enable f16;" .. OUT .. [[
    struct Data { @size(6) a: f16, b: f16, c: vec3h, d: f16, m: mat2x3h }
    @group(0) @binding(1) var<storage> data: Data;
    @compute @workgroup_size(1) fn main() {
      out[0] = u32(data.b); out[1] = u32(data.c.z); out[2] = u32(data.d); out[3] = u32(data.m[1].y);
    }]], 1, out, vulkan.alloc("f16", 16):fill "iota")
  expect(out, listed { 3, 6, 7, 13 })
end)

case("push_constants", function()
  local out = vulkan.alloc("u32", 5)
  run(OUT .. [[
    struct Inner { @size(12) a: i32, b: f32 }
    struct Push { first: u32, v: vec2f, inner: array<Inner, 2>, m: mat2x3f }
    var<push_constant> push: Push;
    @compute @workgroup_size(1) fn main() {
      let all = push;
      out[0] = all.first; out[1] = u32(push.v.y * 2); out[2] = u32(-push.inner[1].a);
      out[3] = u32(all.inner[1].b); out[4] = u32(push.m[1].x);
    }]], 1, out, 1, 2, 3.5, 4, 5, -6, 7, 8, 9, 10, 11, 12, 13)
  expect(out, listed { 1, 7, 6, 7, 11 })
end)

case("builtin_values", function()
  local out = vulkan.alloc("u32", 12 * 6)
  run(OUT .. [[
    struct In { @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u }
    @compute @workgroup_size(2, 3, 2) fn main(in: In, @builtin(local_invocation_index) index: u32,
        @builtin(local_invocation_id) local: vec3u, @builtin(global_invocation_id) global: vec3u) {
      let agree = all(global == in.group * vec3(2, 3, 2) + local);
      out[(in.group.z * in.groups.x + in.group.x) * 12 + index] =
        select(0, dot(local, vec3(1, 2, 6)) + 1, agree);
    }]], { 3, 1, 2 }, out)
  expect(out, function(i) return i % 12 + 1 end)
end)

-- Each group dirties the memory that the next one may be given.
case("workgroup_memory_starts_zeroed", function()
  local out = vulkan.alloc("u32", 4096)
  run(OUT .. [[
    struct Cell { count: atomic<u32>, parts: array<vec2u, 3> }
    var<workgroup> cells: array<Cell, 7>;
    var<workgroup> flag: bool;
    @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
      var seen = u32(flag);
      for (var i = 0; i < 21; i++) {
        seen += atomicLoad(&cells[i / 3].count) + cells[i / 3].parts[i % 3].y;
      }
      out[id.x] = seen;
      workgroupBarrier();
      flag = true;
      for (var i = 0; i < 21; i++) {
        atomicStore(&cells[i / 3].count, 1);
        cells[i / 3].parts[i % 3].y = 1;
      }
    }]], 1024, out)
  expect(out, 0)
end)

case("barriers", function()
  local out = vulkan.alloc("u32", 64)
  run(OUT .. [[
    var<workgroup> sums: array<u32, 64>;
    @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
      out[i] = i;
      storageBarrier();
      sums[i] = out[63 - i];
      for (var half = 32u; half > 0; half /= 2) {
        workgroupBarrier();
        if i < half { sums[i] += sums[i + half]; }
      }
      storageBarrier();
      out[i] = workgroupUniformLoad(&sums[0]) + i;
    }]], 1, out)
  expect(out, function(i) return 63 * 32 + i end)
end)

case("atomics", function()
  local cells = vulkan.alloc("i32", 10):fill(listed { 0, 0, 0, 0, -1, 0, 0, 5, 0, 0 })
  run([[
    @group(0) @binding(0) var<storage, read_write> cells: array<atomic<i32>>;
    fn add(cell: ptr<storage, atomic<i32>, read_write>, x: i32) { atomicAdd(cell, x); }
    @compute @workgroup_size(10) fn main(@builtin(global_invocation_id) id: vec3u) {
      let i = i32(id.x);
      add(&cells[0], i); atomicSub(&cells[1], 2); atomicMax(&cells[2], i); atomicMin(&cells[3], -i);
      atomicAnd(&cells[4], ~(1 << id.x)); atomicOr(&cells[5], 1 << id.x);
      atomicXor(&cells[6], i + 1);
      let swap = atomicCompareExchangeWeak(&cells[7], 5, 6);
      add(&cells[8], select(0, 100, swap.exchanged) + swap.old_value);
      if i == 0 {
        atomicStore(&cells[9], atomicExchange(&cells[9], 3) + atomicLoad(&cells[9]) + 1);
      }
    }]], 2, cells)
  expect(cells, listed { 190, -40, 19, -19, -(1 << 20), (1 << 20) - 1, 20, 6, 219, 4 })
end)

-- Each is WGSL of `lane`, and Lua of the lane and the subgroup's size.
local SUBGROUP = {
  { "subgroupAdd(lane)", function(_, n) return n * (n - 1) // 2 end },
  { "u32(subgroupExclusiveAdd(vec2(1.0, 2.0)).y)", function(i) return 2 * i end },
  { "subgroupInclusiveAdd(1u)", function(i) return i + 1 end },
  { "subgroupMul(select(1u, 3, lane < 2))", function() return 9 end },
  { "subgroupExclusiveMul(select(1u, 3, lane == 0))", function(i) return i > 0 and 3 or 1 end },
  { "subgroupInclusiveMul(select(1u, 3, lane == 1))", function(i) return i > 0 and 3 or 1 end },
  { "subgroupMax(lane) + subgroupMin(lane + 1)", function(_, n) return n end },
  { "subgroupAnd(lane | 1) + subgroupOr(lane) + subgroupXor(lane)", function(_, n) return n end },
  { "u32(subgroupAll(lane > 0)) + 2 * u32(subgroupAny(lane > 0))", function() return 2 end },
  { "u32(subgroupElect())", function(i) return i == 0 and 1 or 0 end },
  { "subgroupBallot(lane < 3).x", function() return 7 end },
  { "subgroupBroadcast(lane, 2) + subgroupBroadcastFirst(lane + 10)", function() return 12 end },
  { "subgroupShuffle(lane, size - 1 - lane)", function(i, n) return n - 1 - i end },
  { "subgroupShuffleXor(lane, 1)", function(i) return i ~ 1 end },
  { "select(0, subgroupShuffleUp(lane, 1), lane > 0)", function(i) return math.max(i - 1, 0) end },
  { "select(0, subgroupShuffleDown(lane, 1), lane < size - 1)",
    function(i, n) return (i + 1) % n end },
  { "quadBroadcast(lane, 3)", function(i) return i | 3 end },
  { "quadSwapX(lane) + 256 * quadSwapY(lane)", function(i) return (i ~ 1) + 256 * (i ~ 2) end },
  { "quadSwapDiagonal(lane)", function(i) return i ~ 3 end },
}

case("subgroups", function()
  local size, lines = vulkan.device().subgroup_size, {}
  for row, entry in ipairs(SUBGROUP) do
    lines[row] = ("out[%d * size + lane] = %s;"):format(row - 1, entry[1])
  end
  local out = vulkan.alloc("u32", #SUBGROUP * size)
  run("enable subgroups;" .. OUT .. ([[
    @compute @workgroup_size(%d)
    fn main(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32) { %s }
  ]]):format(size, table.concat(lines, "\n")), 1, out)
  expect(out, function(i) return SUBGROUP[i // size + 1][2](i % size, size) end)
end)

case("entry_points", function()
  local source = [[
    @group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @group(0) @binding(0) var<storage, read_write> floats: array<f32>;
    override size: u32;
    @compute @workgroup_size(1) fn one() { words[0] = 1; }
    @compute @workgroup_size(size)
    fn two(@builtin(local_invocation_index) i: u32) { floats[i] = 2; }
  ]]
  local words, floats = vulkan.alloc("u32", 1), vulkan.alloc("f32", 3)
  vulkan.kernel { source = source, language = "wgsl", name = "one" }
    :launch { grid = 1, args = { words } }
  vulkan.kernel { source = source, language = "wgsl", name = "two", defines = { size = 3 } }
    :launch { grid = 1, args = { floats } }
  expect(words, 1)
  expect(floats, 2)
end)

benchmark "bundled_products_of_odd_sizes" {
  axes = { tile = { 16, 64, 128 } },
  setup = function(p)
    local m, n, k = 131, 70, 19
    local function entry(i) return i % 7 - 3 end
    local a, b = vulkan.alloc("f32", m * k):fill(entry), vulkan.alloc("f32", k * n):fill(entry)
    local c = vulkan.alloc("f32", m * n)
    vulkan.kernel { file = ("matmul_tile%d.wgsl"):format(p.tile) }
      :launch { grid = { n // p.tile + 1, m // p.tile + 1 }, args = { a, b, c, m, n, k } }
    expect(c, function(i)
      local sum = 0
      for j = 0, k - 1 do sum = sum + entry(i // n * k + j) * entry(j * n + i % n) end
      return sum
    end)
    return {}
  end,
}
