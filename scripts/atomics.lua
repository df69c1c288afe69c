-- Atomic adds under contention: the fewer the counters, the more threads meet at each.
local N, REPEATS = 1 << 19, 32

benchmark "add" {
  description = "adds to randomly chosen 32-bit counters",
  axes = { memory = { "global", "shared" }, counters = { 1, 16, 256, 4096 } },
  baseline = { memory = "global" },
  setup = function(p)
    if p.counters & (p.counters - 1) ~= 0 then skip "counters must be a power of two" end
    local words, counters = cuda.alloc("u32", N):fill "random", cuda.alloc("u32", p.counters)
    return {
      cache = "warm",
      reset = function() counters:memset(0) end,
      run = cuda.kernel { file = "tally.cu", name = "in_" .. p.memory }:bind {
        grid = cuda.device().multiprocessor_count,
        block = 1024,
        shared = p.memory == "shared" and 4 * p.counters or 0,
        args = { counters, p.counters, words, N, REPEATS },
      },
      inputs = { words },
      outputs = { counters },
      items = N * REPEATS,
      -- With many counters, two processes can settle at speeds that are 5% apart.
      noise = p.counters > 256 and 0.025 or nil,
      check = function()
        local input, sums = words:download(), {}
        for i = 0, N - 1 do
          local word = input[i]
          sums[word % p.counters] = (sums[word % p.counters] or 0) + word
        end
        expect(counters, function(i) return (sums[i] or 0) * REPEATS % (1 << 32) end)
      end,
    }
  end,
}
