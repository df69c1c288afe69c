-- CUB's reduce, scan and sort of words, beside plain kernels of our own. CUB gives the answers.
local KERNELS = { "scan_blocks", "add_totals", "merge_runs" }

local function kernel(name)
  return cuda.module { file = "scan_sort.cu", kernels = KERNELS }:kernel(name)
end

local function by_cub(op, out, words)
  local library = cuda.library { file = "cub_calls.cu", functions = { "reduce", "scan", "sort" } }
  local bytes, stream = host.alloc("u64", 1):fill(0), cuda.current_stream()
  library:func(op):call { args = { cuda.pointer(0), bytes, out, words, #words, stream } }
  local work = cuda.alloc("u8", bytes[0])
  return library:func(op):bind { args = { work, bytes, out, words, #words, stream } }
end

local ours = {}

function ours.reduce(total, words)
  local sum = cuda.kernel { file = "reduce.cu", name = "vector" }
    :bind { threads = #words // 64 + 1, args = { total, words, #words } }
  return function()
    total:memset(0)
    sum()
  end
end

function ours.scan(out, words)
  local n = #words
  local totals = cuda.alloc("u32", (n + 1023) // 1024)
  local within = kernel "scan_blocks"
    :bind { threads = n, block = 1024, args = { out, totals, words, n } }
  if #totals == 1 then return within end
  local across = ours.scan(totals, totals)
  local add = kernel "add_totals":bind { threads = n, block = 1024, args = { out, totals, n } }
  return function()
    within()
    across()
    add()
  end
end

function ours.sort(out, words)
  local n, merge, passes = #words, kernel "merge_runs", {}
  local count, sides, from = math.ceil(math.log(n, 2)), { out, cuda.alloc("u32", n) }, words
  for pass = 1, count do
    local to = sides[(count - pass) % 2 + 1]
    passes[pass] = merge:bind { threads = n, args = { to, from, n, 1 << pass - 1 } }
    from = to
  end
  return function()
    for _, pass in ipairs(passes) do
      pass()
    end
  end
end

for _, op in ipairs { "reduce", "scan", "sort" } do
  benchmark(op) {
    axes = { by = { "cub", "ours" }, n = { (1 << 24) + 3 } },
    reference = { by = "cub" },
    baseline = { by = "cub" },
    setup = function(p)
      local words = cuda.alloc("u32", p.n):fill "random"
      local out = cuda.alloc("u32", op == "reduce" and 1 or p.n)
      return {
        run = p.by == "cub" and by_cub(op, out, words) or ours[op](out, words),
        inputs = { words },
        outputs = { out },
        items = p.n,
      }
    end,
  }
end
