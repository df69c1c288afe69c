-- The most multiply-adds that the card's ordinary cores can do, beside what its clock would allow.
local C_TYPES = { f32 = "float", f64 = "double", f16 = "__half2" }
local CHAINS, STEPS, C = 4, 16384, -1.9

-- The ratio of FP16 to FP32 throughput, by compute capability, where NVIDIA has published that.
local HALF_RATES = { [60] = 2, [70] = 2, [75] = 2, [80] = 4, [86] = 1, [89] = 1, [90] = 2 }

-- In FLOP/s, or nil where it is not known.
local function limit_of(device, type)
  local double = 1 / device.single_to_double_precision_perf_ratio
  local rate = ({ f32 = 1, f64 = double, f16 = HALF_RATES[device.cc] })[type]
  return rate and device.peak_flops_per_s and rate * device.peak_flops_per_s
end

benchmark "fma" {
  description = "the limit is 2 x lanes x SMs x the card's highest clock",
  axes = { type = { "f32", "f64", "f16" } },
  setup = function(p)
    local device, T = cuda.device(), C_TYPES[p.type]
    local threads = 2 * device.multiprocessor_count * device.max_threads_per_multiprocessor
    local count = threads * CHAINS
    local n = p.type == "f16" and 2 * count or count
    local x, y = cuda.alloc(p.type, n):fill "random", cuda.alloc(p.type, n)
    local chains, plain = ("chains<%s, %d>"):format(T, CHAINS), ("plain<%s>"):format(T)
    local module = cuda.module {
      file = "fma.cu",
      kernels = { chains, plain },
      defines = { WITH_HALF = p.type == "f16" or nil },
    }
    local flops = 2 * n * STEPS
    local limit = limit_of(device, p.type)
    return {
      cache = "warm",
      run = module:kernel(chains):bind { threads = threads, args = { y, x, C, STEPS } },
      inputs = { x },
      outputs = { y },
      flops = flops,
      metrics = limit and function(seconds)
        return { limit_tflops = limit / 1e12, percent_of_limit = 100 * flops / seconds / limit }
      end,
      check = function()
        local want = cuda.alloc(p.type, n)
        module:kernel(plain):launch { threads = count, args = { want, x, C, STEPS, count } }
        expect(y, want, { rtol = 0 })
      end,
    }
  end,
}
