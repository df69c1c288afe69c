-- The measurements behind docs/vulkan.md: gpubench run tests/bench/vulkan/targets.lua

benchmark "language" {
  description = "a WGSL shader should run within 3% of the same shader in GLSL",
  axes = { tile = { 16, 64 }, extension = { "comp", "wgsl" } },
  baseline = { extension = "comp" },
  setup = function(p)
    local n, tiles = 4096, 4096 // p.tile
    local a, c = vulkan.alloc("f32", n * n):fill(0.5), vulkan.alloc("f32", n * n)
    local kernel = vulkan.kernel { file = ("matmul_tile%d.%s"):format(p.tile, p.extension) }
    return {
      run = kernel:bind { grid = { tiles, tiles }, args = { a, a, c, n, n, n } },
      cache = "warm",
      flops = 2 * n ^ 3,
      check = function() expect(c, n / 4) end,
    }
  end,
}

local EMPTY = {
  cuda = { source = "__global__ void empty() {}", name = "empty" },
  vulkan = { source = "@compute @workgroup_size(256) fn empty() {}", language = "wgsl" },
}

benchmark "groups" {
  description = "groups of 256 threads that do nothing: the floor under scale's time",
  axes = { api = { "cuda", "vulkan" }, groups = { 1, 62500 } },
  baseline = { api = "cuda" },
  setup = function(p)
    local kernel = ({ cuda = cuda, vulkan = vulkan })[p.api].kernel(EMPTY[p.api])
    return { run = kernel:bind { grid = p.groups, block = 256 }, cache = "warm" }
  end,
}

benchmark "calibration" {
  description = "one operation alone should read the same as each of 100 in a row",
  axes = {
    work = { "scale", "memset", "copy" },
    n = { 1, 1024, 16384, 65536, 1e6 },
    per = { 1, 100 },
  },
  baseline = { per = 100 },
  setup = function(p)
    local x, y = vulkan.alloc("f32", p.n):fill(1), vulkan.alloc("f32", p.n)
    local operation = ({
      scale = vulkan.kernel { file = "scale.wgsl" }:bind { threads = p.n, args = { x, y } },
      memset = function() y:memset(0) end,
      copy = function() y:copy_from(x) end,
    })[p.work]
    return {
      run = function()
        for _ = 1, p.per do
          operation()
        end
      end,
      per = p.per,
      cache = "warm",
      check = function() expect(y, ({ scale = 2, memset = 0, copy = 1 })[p.work]) end,
    }
  end,
}
