-- cuBLAS's square products in each precision. A precision that the card lacks is skipped.

-- Rounding may move an element by `error` times the square root of n.
local TYPES = {
  f64 = { input = "f64", output = "f64", error = 1e-13 },
  f32 = { input = "f32", output = "f32", error = 2e-5 },
  tf32 = { input = "f32", output = "f32", error = 3e-3, math = "tf32" },
  f16 = { input = "f16", output = "f16", error = 2e-3 },
  bf16 = { input = "bf16", output = "bf16", error = 2e-2 },
  f8 = { input = "f8e4m3", output = "bf16", error = 2e-2, transpose_b = true },
}

-- Each case has its own types and tolerance, so no one case can be the reference.
local function check(type, gemm)
  local n, batch = gemm.n, gemm.batch
  local b = gemm.b:reshape(batch, n, n)
  local wide_a <close> = gemm.a:convert "f64"
  local wide_b <close> = (gemm.transpose_b and b:permute(0, 2, 1) or b):convert "f64"
  local want <close> = cuda.alloc("f64", #gemm.c)
  cuda.kernel { file = "plain_product.cu", name = "plain_product" }
    :launch { threads = { n, n, batch }, block = { 16, 16 }, args = { want, wide_a, wide_b, n } }
  expect(gemm.c, want, { atol = type.error * math.sqrt(n) })
end

local function product(p)
  local type, n, batch = TYPES[p.type], p.n, p.batch or 1
  local count, signed = batch * n * n, { min = -1, max = 1 }
  local a = cuda.alloc(type.input, count):fill("random", signed)
  local b = cuda.alloc(type.input, count):fill("random", signed)
  local c, transpose_b = cuda.alloc(type.output, count), type.transpose_b or false
  local gemm = { a = a, b = b, c = c, m = n, n = n, k = n, batch = batch }
  gemm.math, gemm.transpose_b = type.math, transpose_b
  return {
    run = function() cublas.gemm(gemm) end,
    inputs = { a, b },
    outputs = { c },
    flops = 2 * batch * n ^ 3,
    check = function() check(type, gemm) end,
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
