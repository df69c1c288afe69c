-- Each of these kernels writes 42, in a style that people use with nvcc.
benchmark "answer" {
  axes = {
    style = {
      "half", "mma", "groups", "cub", "driver_types", "c_library", "cpp_library", "no_includes",
      "own_types", "macros", "helpers",
    },
  },
  setup = function(p)
    local out = cuda.alloc("f32", 32)
    local kernel = cuda.kernel { file = p.style .. ".cu", name = "answer" }
    return {
      run = kernel:bind { threads = 32, block = 32, args = { out } },
      check = function() expect(out, 42) end,
    }
  end,
}
