-- The same work through each API, on one card.
local APIS = { cuda = cuda, vulkan = vulkan }
local API_NAMES = { "cuda", "vulkan" }
local EXTENSIONS = { cuda = ".cu", vulkan = ".wgsl" }
local SIZES = { 1e5, 1e6, 4e6, 16e6 }
local CLOCKS = { "host", "gpu" }

-- On the host's clock each call is followed by a wait. On both clocks the cache is left warm.
local function on_clock(p, api, case)
  local enqueue = case.run
  case.clock, case.cache = p.clock, "warm"
  if p.clock == "host" then
    -- Not verified: that would time the calls one by one, and they should run back to back.
    case.inputs, case.outputs, case.refill = nil, nil, nil
    case.run = function()
      enqueue()
      api.sync()
    end
  end
  return case
end

benchmark "device" {
  axes = { api = API_NAMES },
  setup = function(p)
    local device = APIS[p.api].device()
    return { metrics = { name = device.name, memory_gib = device.memory / GiB } }
  end,
}

benchmark "round_trip" {
  description = "allocate, upload, download and free",
  axes = { api = API_NAMES, n = SIZES },
  baseline = { api = "cuda" },
  setup = function(p)
    local sent, received = host.alloc("f32", p.n):fill "random", host.alloc("f32", p.n)
    return {
      clock = "host",
      run = function()
        local on_device <close> = APIS[p.api].alloc("f32", p.n)
        on_device:copy_from(sent):download(received)
      end,
      bytes = 4 * p.n,
      check = function() expect(received, sent, { rtol = 0 }) end,
    }
  end,
}

benchmark "scale" {
  description = "out = 2 in",
  axes = { api = API_NAMES, n = SIZES, clock = CLOCKS },
  baseline = { api = "cuda" },
  setup = function(p)
    local api = APIS[p.api]
    local x, y = api.alloc("f32", p.n):fill "normal", api.alloc("f32", p.n)
    local scale = api.kernel { file = "scale" .. EXTENSIONS[p.api], name = "scale" }
    -- The shader finds the length by itself.
    local args = { x, y, p.api == "cuda" and p.n or nil }
    return on_clock(p, api, {
      run = scale:bind { threads = p.n, block = 256, args = args },
      inputs = { x },
      outputs = { y },
      bytes = 8 * p.n,
      check = function()
        local input = x:download()
        expect(y, function(i) return 2 * input[i] end)
      end,
    })
  end,
}

local PERIOD = 100

-- The timed data has a shift of 0. The verifier's new data has a different shift.
local function entries(shift)
  return function(i) return (i + shift) % PERIOD * 0.01 end
end

-- One period is computed, and the rest is copied from it.
local function fill_periodic(data, period, value)
  local done = math.min(period, #data)
  data:view(0, done):fill(value)
  while done < #data do
    local count = math.min(done, #data - done)
    data:view(done, count):copy_from(data:view(0, count))
    done = done + count
  end
  return data
end

-- Element i of the product. It depends only on where its row and column begin in the period.
local function product(n, entry)
  local known = {}
  return function(i)
    local row, column = i // n * n % PERIOD, i % n % PERIOD
    local key = row * PERIOD + column
    if not known[key] then
      known[key] = 0
      for k = 0, PERIOD - 1 do
        local repeats = (n - 1 - k) // PERIOD + 1
        known[key] = known[key] + repeats * entry(row + k) * entry(k * n + column)
      end
    end
    return known[key]
  end
end

benchmark "matmul" {
  description = "square FP32 product",
  axes = {
    variant = {
      { api = "cuda", kernel = { "tile16", "cublas" } },
      { api = "vulkan", kernel = { "tile16", "tile64", "tile128" } },
    },
    n = { 512, 1024, 2048, 4096 },
    clock = CLOCKS,
  },
  where = function(p) return p.kernel ~= "tile128" or p.n >= 1024 end,
  baseline = { api = "cuda", kernel = "tile16" },
  setup = function(p)
    local api, n = APIS[p.api], p.n
    if api.device().software then skip "too large for a software device" end
    local a, b, c = api.alloc("f32", n * n), api.alloc("f32", n * n), api.alloc("f32", n * n)
    local entry
    local function fill(shift)
      entry = entries(shift)
      b:copy_from(fill_periodic(a, PERIOD, entry))
    end
    fill(0)
    ---@type gpubench.Launch
    local run = function() cublas.gemm { a = a, b = b, c = c, m = n, n = n, k = n } end
    if p.kernel ~= "cublas" then
      local name, tiles = "matmul_" .. p.kernel, n // tonumber(p.kernel:match "%d+")
      local kernel = api.kernel { file = name .. EXTENSIONS[p.api], name = name }
      run = kernel:bind { grid = { tiles, tiles }, block = { 16, 16 }, args = { a, b, c, n, n, n } }
    end
    return on_clock(p, api, {
      run = run,
      inputs = { a, b },
      outputs = { c },
      flops = 2 * n ^ 3,
      refill = function() fill(math.random(PERIOD - 1)) end,
      check = function()
        local want <close> = api.alloc("f32", n * n)
        expect(c, fill_periodic(want, PERIOD * n, product(n, entry)), { rtol = 1e-4 })
      end,
    })
  end,
}
