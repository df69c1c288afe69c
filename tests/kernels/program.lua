-- Every kind of name in program.cu, as a cubin, as PTX, and with debugging information.
local NAMES = {
  "plain", "hidden", "unnamed", "outer::times<float>", "outer::times<float, 6>",
  "(void (*)(float *, int))twice",
}

benchmark "answer" {
  axes = { form = { "cubin", "ptx", "debug" }, kernel = { 1, 2, 3, 4, 5, 6 } },
  setup = function(p)
    local module = cuda.module {
      file = "program.cu",
      compiler = "nvcc",
      kernels = NAMES,
      defines = { ANSWER = 42, T = "T" },
      arch = p.form == "ptx" and "compute_75" or nil,
      options = p.form == "debug" and "-G" or nil,
    }
    module:global("offset", "f32"):fill(2)
    module:global("count", "i32")
    local out = cuda.alloc("f32", 32)
    local second = ({ string.pack("<i4f", 40, 2), nil, true, 21, 7, 21 })[p.kernel]
    local kernel = module:kernel(NAMES[p.kernel])
    return {
      run = kernel:bind { threads = 32, block = 32, args = { out, second } },
      check = function() expect(out, 42) end,
    }
  end,
}
