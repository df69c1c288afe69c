-- Vulkan at sizes that a software device manages too, so that it runs with no card at all.

benchmark "scale" {
  description = "y = 2 x, from a WGSL shader",
  axes = { n = { 1e4, 1e6 } },
  setup = function(p)
    local x, y = vulkan.alloc("f32", p.n):fill "normal", vulkan.alloc("f32", p.n)
    return {
      run = vulkan.kernel { file = "scale.wgsl" }:bind { threads = p.n, args = { x, y } },
      inputs = { x },
      outputs = { y },
      cache = "warm",
      bytes = 8 * p.n,
      check = function()
        local input = x:download()
        expect(y, function(i) return 2 * input[i] end)
      end,
    }
  end,
}
