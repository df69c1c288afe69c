-- Latency and read bandwidth by working set. Both change in a step where the set outgrows L1, and
-- then L2.
--
-- Latency is one thread following a ring of pointers, one in each 128-byte line, timed inside the
-- kernel. For bandwidth through shared memory and L1, every SM reads the whole set, and all read
-- the same lines at about the same time. Through L2 the SMs divide the set and bypass L1. The two
-- series therefore do not join, and L2's own rate is the second one's. No case is verified, as the
-- verifier's own kernels between calls would change what the caches hold.
local L1_SIZES = { 16 * KiB, 64 * KiB, 128 * KiB, 192 * KiB, 256 * KiB, 384 * KiB, MiB }
local L2_SIZES = {}
for i, mib in ipairs { 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 512 } do
  L2_SIZES[i] = mib * MiB
end

local function alloc(type, n, on_host)
  return on_host and host.alloc(type, n, { pinned = true }) or cuda.alloc(type, n)
end

benchmark "sizes" {
  description = "L1 includes shared memory; its size is taken as the next multiple of 32 KiB",
  setup = function()
    local device = cuda.device()
    local shared, l2 = device.max_shared_memory_per_multiprocessor, device.l2_cache_size
    local store = (shared // (32 * KiB) + 1) * 32 * KiB
    return { metrics = { shared_kib = shared / KiB, l1_kib = store / KiB, l2_mib = l2 / MiB } }
  end,
}

-- A hop that visits every line, and lands far from the recent ones.
local function golden_hop(lines)
  local function gcd(a, b) return b == 0 and a or gcd(b, a % b) end
  local hop = math.floor(lines * 0.618)
  while gcd(hop, lines) ~= 1 do
    hop = hop + 1
  end
  return hop
end

benchmark "latency" {
  description = "one thread follows a chain of pointers; the time is per load",
  axes = {
    set = {
      { memory = "shared", bytes = 16 * KiB },
      { memory = "device", bytes = L1_SIZES },
      { memory = "device", bytes = L2_SIZES },
      { memory = "host", bytes = 16 * MiB },
    },
  },
  setup = function(p)
    local loads = 4099 -- a prime, so that the chase does not end where it began
    local lines, name = p.bytes // 128, "chase_" .. p.memory
    local ring, hop = alloc("u64", lines * 16, p.memory == "host"), golden_hop(lines)
    local module = cuda.module { file = "chase.cu", kernels = { "link", name } }
    module:kernel "link":launch { threads = lines, args = { ring, lines, hop } }
    local result = host.alloc("u64", 3, { pinned = true }):fill(1)
    local chase = module:kernel(name):bind {
      grid = 1,
      block = 1024,
      shared = p.memory == "shared" and p.bytes or 0,
      args = { result, ring, lines, hop, loads },
    }
    return {
      clock = "manual",
      run = function()
        chase()
        cuda.sync()
        return result[1] * 1e-9
      end,
      per = loads,
      crosses_bus = p.memory == "host", -- the pinned result is no part of the chase
      metrics = function() return { cycles = math.floor(result[2] / loads + 0.5) } end,
      check = function() expect(result:view(0, 1), loads * hop % lines) end,
    }
  end,
}

benchmark "bandwidth" {
  description = "through shared and l1 each SM reads the whole set; otherwise they divide it",
  axes = {
    set = {
      { through = "shared", bytes = 32 * KiB },
      { through = "l1", bytes = L1_SIZES },
      { through = "l2", bytes = L2_SIZES },
      { through = "host", bytes = 64 * MiB },
    },
  },
  setup = function(p)
    local n, sms = p.bytes // 16 * 4, cuda.device().multiprocessor_count
    local words, total = cuda.alloc("u32", n):fill "random", cuda.alloc("u32", 1)
    local set = p.through == "host" and words:download(alloc("u32", n, true)) or words
    -- Shared memory and L1 belong to one SM, so a long-running block reads them. For the rest,
    -- short blocks start in order and keep all SMs at the same part of the set. Long blocks would
    -- drift apart, and find lines that others had just cached.
    local grid, block, loads = sms, 1024, 2048
    if p.through == "l2" or p.through == "host" then
      block, loads = 256, 8
      grid = math.max(p.bytes, p.through == "l2" and 16 * MiB * sms or 0) // (16 * block * loads)
    end
    local read = 4 * grid * block * loads -- words
    return {
      cache = "warm",
      reset = function() total:memset(0) end,
      run = cuda.kernel { file = "sweep.cu", name = "sweep_" .. p.through }:bind {
        grid = grid,
        block = block,
        shared = p.through == "shared" and p.bytes or 0,
        args = { total, set, n // 4, loads },
      },
      bytes = 4 * read,
      check = function()
        -- The blocks make some whole rounds, and part of another.
        local want = cuda.alloc("u32", 1):fill(0)
        local sum = cuda.kernel { file = "plain_sum.cu", name = "plain_sum" }
        sum:launch { grid = 512, args = { want, words, n, read // n } }
        sum:launch { grid = 512, args = { want, words, read % n, 1 } }
        expect(total, want)
      end,
    }
  end,
}
