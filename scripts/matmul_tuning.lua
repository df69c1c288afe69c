-- Tunes a templated FP32 product, with cuBLAS as baseline and reference. It is meant for `tune`:
-- `run` measures every one of its cases.

local function shapes(sides)
  local list = {}
  for _, rows in ipairs(sides) do
    for _, columns in ipairs(sides) do
      list[#list + 1] = rows .. "x" .. columns
    end
  end
  return list
end

local function sides_of(shape)
  local rows, columns = shape:match "^(%d+)x(%d+)$"
  return tonumber(rows), tonumber(columns)
end

-- Whole warps must cover the tile, and its threads must share a step's loads equally.
local function is_possible(p)
  if p.by == "cublas" then return true end
  local rows, columns = sides_of(p.tile)
  local thread_rows, thread_columns = sides_of(p.thread)
  local block = rows * columns // (thread_rows * thread_columns)
  return rows % (4 * thread_rows) == 0
    and columns % (8 * thread_columns) == 0
    and rows * p.step % (4 * block) == 0
    and columns * p.step % (4 * block) == 0
    and block * (p.resident or 1) <= 1024
end

local function tiled(p, a, b, c)
  local rows, columns = sides_of(p.tile)
  local thread_rows, thread_columns = sides_of(p.thread)
  if p.n % rows ~= 0 or p.n % columns ~= 0 or p.n % p.step ~= 0 then
    skip "n is not a multiple of the tile"
  end
  local sizes = table.concat({ rows, columns, p.step, thread_rows, thread_columns }, ", ")
  local block = rows * columns // (thread_rows * thread_columns)
  local shared = 2 * 4 * p.step * (rows + 4 + columns)
  if rows * columns >= cuda.device().max_registers_per_block then
    skip "the tile's sums alone would take all of a block's registers"
  end
  local kernel = cuda.kernel {
    file = "matmul_tiled.cu",
    name = "matmul_tiled<" .. sizes .. ">",
    defines = { GROUP = p.group, RESIDENT = p.resident },
  }
  local fits, launch = pcall(kernel.bind, kernel, {
    grid = { p.n // columns, p.n // rows },
    block = block,
    shared = shared,
    args = { a, b, c, p.n },
  })
  if not fits then skip(launch) end
  local attributes = kernel:attributes()
  return launch, {
    registers = attributes.registers,
    spilled_bytes = attributes.local_bytes,
    occupancy = kernel:occupancy(block, shared).fraction,
  }
end

benchmark "matmul" {
  description = "a block makes `tile` elements and a thread `thread`, going `step` along k",
  axes = {
    variant = {
      { by = "cublas" },
      {
        by = "tiled",
        tile = shapes { 32, 64, 128, 256 },
        thread = { "4x4", "4x8", "8x4", "8x8", "4x16", "16x4", "8x16", "16x8" },
        step = { 8, 16, 32 },
        order = { {}, { group = 8 } },
        registers = { {}, { resident = { 1, 2, 4 } } },
      },
    },
    n = { 4096 },
  },
  where = is_possible,
  tune = { "by", "tile", "thread", "step", "group", "resident" },
  reference = { by = "cublas" },
  baseline = { by = "cublas" },
  setup = function(p)
    local n = p.n
    local a, b = cuda.alloc("f32", n * n):fill "normal", cuda.alloc("f32", n * n):fill "normal"
    local c = cuda.alloc("f32", n * n)
    local case = { inputs = { a, b }, outputs = { c }, flops = 2 * n ^ 3 }
    if p.by == "cublas" then
      case.run = function() cublas.gemm { a = a, b = b, c = c, m = n, n = n, k = n } end
    else
      case.run, case.metrics = tiled(p, a, b, c)
    end
    return case
  end,
}
