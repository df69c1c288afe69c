-- What is particular to Vulkan: its languages, its limits, and copies through staging memory.
local function test(name, body)
  benchmark(name) { setup = function() return { check = body } end }
end

local function refused(part, body, ...)
  local problem = select(2, pcall(body, ...))
  assert(tostring(problem):find(part, 1, true), ("no '%s' in: %s"):format(part, problem))
end

local function glsl(text, defines)
  return vulkan.kernel { source = "#version 450\n" .. text, language = "glsl", defines = defines }
end

local function wgsl(text) return vulkan.kernel { source = text, language = "wgsl" } end

test("copies_longer_than_the_staging_ring", function()
  local sent = host.alloc("u8", 19 * MiB + 3):fill "random"
  local whole = vulkan.alloc("u8", #sent + 2)
  expect(whole:view(1, #sent):copy_from(sent):download(), sent)
  expect(whole:view(0, 1), 255)
  expect(whole:view(#sent + 1, 1), 255)
end)

test("memsets_at_any_alignment", function()
  for first = 0, 4 do
    for count = 1, 9 do
      local bytes = vulkan.alloc("u8", 14)
      bytes:view(first, count):memset(7)
      expect(bytes, function(i) return i >= first and i < first + count and 7 or 255 end)
    end
  end
end)

test("more_launches_than_can_be_in_flight", function()
  local count = vulkan.alloc("u32", 1):fill(0)
  local add = glsl "layout(binding = 0) buffer B { uint n; }; void main() { n += 1; }"
  for _ = 1, 200 do
    add:launch { grid = 1, args = { count } }
    collectgarbage "step"
  end
  expect(count, 200)
end)

test("bindings_fill_in_order_of_set_and_number", function()
  local kernel = glsl(
    [[
    layout(set = 2, binding = 0) buffer Out { float result; };
    layout(binding = 7) uniform Second { float second; };
    layout(binding = 3) buffer First { float first[]; };
    layout(binding = 3) buffer Alias { uint words[]; };
    layout(push_constant) uniform P { int grid[2][2]; layout(row_major) mat2 m; };
    void main() { result = first[0] + BASE * second + 100 * grid[1][0] + 1000 * m[1][0]; }
  ]],
    { BASE = 10 }
  )
  local skipped = vulkan.device().storage_alignment // 4
  local first, out = vulkan.alloc("f32", 64):fill "iota", vulkan.alloc("f32", 1)
  local second = vulkan.alloc("f32", 1):fill(2)
  kernel:launch { grid = 1, args = { 1, 2, 3, 4, first:view(skipped), second, out, 5, 6, 7, 8 } }
  expect(out, skipped + 20 + 300 + 7000)
end)

test("shaders_that_do_not_compile", function()
  refused(":3: 'missing' : undeclared identifier", glsl, "void main() {\n missing = 1; }")
  refused("Missing entry point", glsl, "void other() {}")
  refused(
    ":2: unknown name 'missing'",
    wgsl,
    "@compute @workgroup_size(1)\nfn f() { missing = 1; }"
  )
  refused(
    "'picture' is not supported",
    glsl,
    "layout(binding = 0, r32f) uniform image2D picture; void main() {}"
  )
  refused(
    "array of buffers",
    glsl,
    "layout(binding = 0) buffer B { float x; } b[2]; void main() {}"
  )
  refused('Vulkan needs language = "glsl"', vulkan.kernel, { source = "void main() {}" })
  refused("do not apply to Vulkan", vulkan.kernel, { file = "scale.wgsl", arch = "sm_90" })
  refused("holds one kernel", vulkan.module, { file = "scale.wgsl", kernels = { "a", "b" } })
end)

test("shaders_past_the_limits", function()
  refused(
    "4096 threads in a workgroup, past the device's limit",
    wgsl,
    "@compute @workgroup_size(64, 64) fn f() {}"
  )
  refused(
    "1600000 bytes of workgroup memory, past the device's limit",
    wgsl,
    "var<workgroup> w: array<vec4f, 100000>; @compute @workgroup_size(1) fn f() { w[0].x = 1; }"
  )
  refused(
    "4000 bytes of push constants",
    glsl,
    "layout(push_constant) uniform P { float x[1000]; }; void main() {}"
  )
  refused(
    "41 sets of bindings",
    glsl,
    "layout(set = 40, binding = 0) buffer B { float x; }; void main() {}"
  )
end)

test("launches_past_the_limits", function()
  local device, x = vulkan.device(), vulkan.alloc("f32", 64)
  local kernel = glsl "layout(binding = 0) uniform U { vec4 v[2]; }; void main() {}"
  local function bind(buffer, more)
    more = more or { grid = 1 }
    more.args = { buffer }
    return kernel:bind(more)
  end
  refused(
    "groups along y is past the device's limit",
    bind,
    x,
    { grid = { 1, device.max_groups_y + 1 } }
  )
  refused("has 28 bytes, and the shader needs at least 32", bind, x:view(0, 7))
  refused("must begin at a multiple of", bind, x:view(1))
  refused("own block is { 1, 1, 1 }", bind, x, { grid = 1, block = 64 })
  refused("do not apply to Vulkan", bind, x, { grid = 1, shared = 64 })
  refused(
    "past the device's limit of " .. device.max_uniform_bytes,
    bind,
    vulkan.alloc("f32", device.max_uniform_bytes // 4 + 1)
  )
  refused("past the device's limit", vulkan.alloc, "u8", device.memory + 1)
end)

benchmark "timed_work_that_blocks" {
  setup = function()
    local x, back = vulkan.alloc("f32", 1000):fill(3), host.alloc("f32", 1000)
    return {
      run = function() x:download(back) end,
      cache = "warm",
      check = function() expect(back, 3) end,
    }
  end,
}
