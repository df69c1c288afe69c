-- The most multiply-adds that the card's ordinary cores can do, beside what its clock would allow.
local C_TYPES = { f32 = "float", f64 = "double", f16 = "__half2" }
local CHAINS, STEPS, C = 4, 16384, -1.9

-- Results per cycle in one SM.
local function lanes(device, type)
  local single = device.cc <= 80 and 64 or 128
  if type == "f16" then return (device.cc == 80 or device.cc == 90) and 256 or 128 end
  return type == "f32" and single or single / device.single_to_double_precision_perf_ratio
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
    local limit = 2 * lanes(device, p.type) * device.multiprocessor_count * device.clock_rate * 1e3
    return {
      cache = "warm",
      run = module:kernel(chains):bind { threads = threads, args = { y, x, C, STEPS } },
      inputs = { x },
      outputs = { y },
      flops = flops,
      metrics = function(seconds)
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
