-- cuBLAS's square products in each precision. A card that lacks one skips it.
local SAMPLES = 16384

-- `error` is what rounding may add to an element, over the square root of n.
local TYPES = {
  f64 = { input = "f64", output = "f64", error = 1e-13 },
  f32 = { input = "f32", output = "f32", error = 2e-5 },
  tf32 = { input = "f32", output = "f32", error = 3e-3, math = "tf32" },
  f16 = { input = "f16", output = "f16", error = 2e-3 },
  bf16 = { input = "bf16", output = "bf16", error = 2e-2 },
  f8 = { input = "f8e4m3", output = "bf16", error = 2e-2, transpose_b = true },
}
local C_TYPES = {
  f64 = "double",
  f32 = "float",
  f16 = "__half",
  bf16 = "__nv_bfloat16",
  f8e4m3 = "__nv_fp8_e4m3",
}

local function sampler_name(type)
  return ("sample_product<%s, %s>"):format(C_TYPES[type.input], C_TYPES[type.output])
end

-- One module has every type's kernel, because the headers take most of the time to compile.
local function sampler(type)
  local names = {}
  for i, name in ipairs { "f64", "f32", "f16", "bf16", "f8" } do
    names[i] = sampler_name(TYPES[name])
  end
  return cuda.module { file = "sample_product.cu", kernels = names }:kernel(sampler_name(type))
end

local function product(p)
  local type, n, batch = TYPES[p.type], p.n, p.batch or 1
  local count, signed = batch * n * n, { min = -1, max = 1 }
  local a = cuda.alloc(type.input, count):fill("random", signed)
  local b = cuda.alloc(type.input, count):fill("random", signed)
  local c, transpose_b = cuda.alloc(type.output, count), type.transpose_b or false
  local gemm = { a = a, b = b, c = c, m = n, n = n, k = n, batch = batch }
  gemm.math, gemm.transpose_b = type.math, transpose_b
  local places = cuda.alloc("u64", SAMPLES):fill("random", { min = 0, max = count - 1 })
  local got, want = cuda.alloc("f64", SAMPLES), cuda.alloc("f64", SAMPLES)
  local sample =
    sampler(type):bind { threads = SAMPLES, args = { got, want, places, a, b, c, n, transpose_b } }
  return {
    run = function() cublas.gemm(gemm) end,
    inputs = { a, b },
    outputs = { c },
    flops = 2 * batch * n ^ 3,
    check = function()
      sample()
      expect(got, want, { atol = type.error * math.sqrt(n) })
    end,
  }
end

benchmark "square" {
  description = "f8 is E4M3 with B transposed and a BF16 result",
  axes = { type = { "f64", "f32", "tf32", "f16", "bf16", "f8" }, n = pow2(10, 13) },
  baseline = { type = "f32" },
  setup = product,
}

benchmark "batched" {
  axes = { type = { "f32", "bf16" }, n = { 128, 512 }, batch = { 256 } },
  baseline = { type = "f32" },
  setup = product,
}
