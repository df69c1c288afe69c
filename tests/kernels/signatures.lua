-- Every kernel of signatures.cu writes 42, from its source and from what nvcc makes of it.
local function arguments(name, out)
  local pair = string.pack("<i4f", 4, 8)
  return ({
    plain = { out, 10, 20.0, pair },
    typed = { cuda.alloc("f16", 1):fill(4), out, 1e1, 20, true, pair, out },
    ["outer::inner::deep"] = { out, 42 },
    ["outer::times<float,2>"] = { out, 21 },
    ["outer::times<float, 6>"] = { out, 7 },
  })[name]
end

benchmark "answer" {
  axes = {
    form = { "cu", "ptx", "cubin" },
    name = {
      "plain", "typed", "outer::inner::deep", "outer::times<float,2>", "outer::times<float, 6>",
    },
  },
  setup = function(p)
    local out = cuda.alloc("f32", 32)
    local kernel = cuda.kernel { file = "signatures." .. p.form, name = p.name }
    return {
      run = kernel:bind { threads = 32, block = 32, args = arguments(p.name, out) },
      check = function() expect(out, 42) end,
    }
  end,
}
