-- What the compiler made of two kernels, and how they fit the card. Nothing is timed.

benchmark "device" {
  setup = function()
    local device = cuda.device()
    local capability = ("%d.%d"):format(device.cc // 10, device.cc % 10)
    return { metrics = { name = device.name, compute_capability = capability } }
  end,
}

-- Each kernel is run once, on sizes that fill no whole block.
local checks = {}

function checks.matmul_tile16(kernel)
  local m, n, k = 33, 47, 29
  local a, b = cuda.alloc("f32", m * k):fill "random", cuda.alloc("f32", k * n):fill "random"
  local c = cuda.alloc("f32", m * n)
  kernel:launch { threads = { n, m }, block = { 16, 16 }, args = { a, b, c, m, n, k } }
  local left, right = a:download(), b:download()
  expect(c, function(at)
    local sum = 0
    for i = 0, k - 1 do
      sum = sum + left[at // n * k + i] * right[i * n + at % n]
    end
    return sum
  end)
end

function checks.add_scalar(kernel)
  local data = cuda.alloc("f32", 1000):fill "iota"
  kernel:launch { threads = #data, args = { data, 0.5, #data } }
  expect(data, function(i) return i + 0.5 end)
end

benchmark "attributes" {
  description = "occupancy is for blocks of 256 threads",
  axes = { kernel = { "matmul_tile16", "add_scalar" } },
  setup = function(p)
    local kernel = cuda.kernel { file = p.kernel .. ".cu", name = p.kernel }
    local metrics = kernel:attributes()
    metrics.occupancy = kernel:occupancy(256).fraction
    metrics.best_block = kernel:best_block()
    return { metrics = metrics, check = function() checks[p.kernel](kernel) end }
  end,
}
