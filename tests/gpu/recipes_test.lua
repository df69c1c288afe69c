-- Every recipe passes its checks on a real card, and fails them with a fault planted in its kernel.
local embedded = require "gpubench.embedded"
local json = require "gpubench.json"
local need = require "need"
local t = require "testing"

-- `only` keeps the test short. `fault` is a kernel file, a piece of it and what to put there, and
-- `caught_by` a case that uses that piece. `least_cc` is that case's least compute capability.
local RECIPES = {
  transfers = {
    only = { "*/bytes=262144/*" },
    fault = { "copy.cu", "from[i]", "from[i ^ 1]" },
    caught_by = "copy/by=kernel/bytes=16384/memory=pinned/to=both",
  },
  stream = {
    fault = { "stream.cu", "float4 x = a[i]", "float4 x = a[i + (i == 77)]" },
    caught_by = "bandwidth/*/op=dot",
  },
  memory_levels = {
    only = { "*/bytes=16384/*", "*/bytes=32768/*", "*/bytes=25165824/*", "*=host" },
    fault = { "sweep.cu", "done < loads", "done < loads - IN_FLIGHT" },
    caught_by = "bandwidth/bytes=16384/through=l1",
  },
  peak_fma = {
    fault = { "fma.cu", "i < steps", "i < steps - 1" },
    caught_by = "fma/type=f32",
  },
  gemm = {
    only = { "*/n=1024/*", "*/n=128/*" },
    fault = { "plain_product.cu", "k = 0", "k = 1" },
    caught_by = "square/n=1024/type=f8",
    least_cc = 89,
  },
  matmul_tuning = {
    only = {
      "*/by=cublas/*",
      "*/step=16/thread=4x4/tile=64x64",
      "*tiled/n=4096/step=8/thread=8x16/tile=128x128",
      "*tiled/n=4096/step=8/thread=16x8/tile=256x256",
    },
    fault = { "matmul_tiled.cu", "a += left > 1", "a += left > 2" },
    caught_by = "matmul/*/thread=4x4/tile=64x64",
  },
  reduction = {
    fault = { "thread_sum.cuh", "thread < n % 4", "thread + 1 < n % 4" },
    caught_by = "sum/kernel=vector/*",
  },
  overlap = {
    fault = { "fma.cu", "out[i] = x", "out[i] = i ? x : 0" },
    caught_by = "pipeline/*/streams=4",
  },
  atomics = {
    only = { "*/counters=1/*", "*/counters=4096/*" },
    fault = { "tally.cu", "atomicAdd(&counters[i], own[i])", "counters[i] += own[i]" },
    caught_by = "add/counters=16/memory=shared",
  },
  access_patterns = {
    only = { "*/stride=1", "*/stride=8", "*/stride=33" },
    fault = { "strided.cu", "% 32 * stride", "% 32" },
    caught_by = "bank_conflicts/stride=2",
  },
  hopper = {
    fault = { "normalize_rows.cu", "(squares, block)", "(squares, 0)" },
    caught_by = "normalize_rows/cluster=2",
    least_cc = 90,
  },
}

local NAMES = {}
for name in pairs(RECIPES) do
  NAMES[#NAMES + 1] = name
end
table.sort(NAMES)

-- One untimed run of all the recipes, on the globs that `globs_of` gives. Gives each one's cases.
local function run_once(kernels, globs_of)
  local folder = t.folder(kernels)
  local words = { t.real, "run", "--once", "--kernels", ".", "--out", "r.json", cwd = folder }
  local cases = {}
  for _, name in ipairs(NAMES) do
    table.insert(words, 3, name)
    cases[name] = {}
    for _, glob in ipairs(globs_of(RECIPES[name])) do
      words[#words + 1] = ("--filter=%s/%s"):format(name, glob)
    end
  end
  local ran = t.command(words)
  for _, case in ipairs(json.decode(assert(t.read(folder .. "/r.json"), ran.stderr)).cases) do
    table.insert(cases[case.script], case)
  end
  return cases
end

local function with_faults()
  local files = {}
  for _, recipe in pairs(RECIPES) do
    local file, piece, fault = table.unpack(recipe.fault)
    local text = files[file] or embedded.read("kernels/" .. file)
    local from, to = text:find(piece, 1, true)
    assert(from, ("%q is no longer in %s"):format(piece, file))
    files[file] = text:sub(1, from - 1) .. fault .. text:sub(to + 1)
  end
  return files
end

local sound, faulty

for _, name in ipairs(NAMES) do
  t.gpu_test(name .. " passes its checks", function()
    if name == "hopper" then need.compute_capability(90) end
    sound = sound or run_once({}, function(recipe) return recipe.only or { "*" } end)
    local checked = 0
    for _, case in ipairs(sound[name]) do
      assert(case.status == "ok" or case.status == "skipped", case.message)
      checked = checked + (case.checked and 1 or 0)
    end
    assert(checked > 0, sound[name][1].message or "nothing was checked")
  end)

  t.gpu_test(name .. " catches a planted fault", function()
    need.compute_capability(RECIPES[name].least_cc or 0)
    faulty = faulty or run_once(with_faults(), function(recipe) return { recipe.caught_by } end)
    local case = faulty[name][1]
    t.equal(case.status, "failed", case.message)
    assert(case.message:find " of %d+ %a+ wrong", case.message)
  end)
end
