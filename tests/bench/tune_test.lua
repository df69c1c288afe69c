-- make bench-tune: what compiling ahead and the cache save, and `tune` beside Kernel Tuner, if
-- python3 has that and CuPy. BUDGET is the seconds that each search gets (30).
local embedded = require "gpubench.embedded"
local figures = require "figures"
local json = require "gpubench.json"
local need = require "need"
local process = require "gpubench.process"
local t = require "testing"

local row = figures.row

-- Gives the seconds, the results and the output.
local function timed(...)
  local folder, began = t.folder(), process.now()
  local ran = t.command { cwd = folder, t.real, ... }
  local seconds = process.now() - began
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  return seconds, json.decode(t.read(folder .. "/r.json") or ""), ran.stdout
end

t.gpu_test("compiling ahead", function()
  local words = { "run", "matmul_tuning", "--axis=n=1024", "--no-cache", "--out=r.json" }
  for _, tail in ipairs {
    "step=16/thread=4x4/tile=64x64",
    "step=16/thread=8x8/tile=64x64",
    "step=8/thread=16x8/tile=256x256",
  } do
    words[#words + 1] = "--filter=*tiled/n=1024/" .. tail
  end
  for _, shape in ipairs {
    "8x8/tile=128x128",
    "16x8/tile=128x128",
    "8x16/tile=128x128",
    "16x8/tile=256x128",
    "8x16/tile=256x128",
    "16x8/tile=128x256",
    "8x16/tile=128x256",
  } do
    words[#words + 1] = "--filter=*tiled/n=1024/step=8/thread=" .. shape
    words[#words + 1] = "--filter=*tiled/n=1024/step=16/thread=" .. shape
  end
  words[#words + 1] = "--filter=*cublas*"
  local ahead, busy = timed(table.unpack(words))
  words[#words + 1] = "--jobs=1"
  local alone, quiet = timed(table.unpack(words))
  local title = "%d cases from an empty cache: %.1f s by %d compilers, %.1f s by one"
  row(title:format(#busy.cases, ahead, busy.options.jobs, alone), alone / ahead, "x", 3, true)
  local apart = {}
  for i, case in ipairs(quiet.cases) do
    local ratio = case.time and busy.cases[i].time.estimate_s / case.time.estimate_s
    apart[#apart + 1] = ratio and 100 * math.abs(ratio - 1)
  end
  row("  their times are apart by, at the median", figures.median(apart), "%")
  row("  and at worst", math.max(table.unpack(apart)), "%")
end)

t.test("a second check", function()
  local folder = t.folder {
    ["s.lua"] = [=[benchmark "b" { axes = { block = { 64, 128, 256, 512 } }, setup = function(p)
      local sum = cuda.kernel { name = "sum", defines = { BLOCK = p.block }, source = [[
        #include <cub/cub.cuh>
        __global__ void sum(float *x) {
          float total = cub::BlockReduce<float, BLOCK>().Sum(x[threadIdx.x]);
          if (threadIdx.x == 0) *x = total;
        }]] }
      return { run = sum:bind { grid = 1, block = p.block, args = { cuda.alloc("f32", 512) } } }
    end }]=],
  }
  local first, second = timed("check", folder .. "/s.lua"), timed("check", folder .. "/s.lua")
  local title = "check of four kernels with CUB: %.2f s, and then %.2f s"
  row(title:format(first, second), first / second, "x", 10, true)
end)

t.gpu_test("beside Kernel Tuner", function()
  local budget, n = tonumber(os.getenv "BUDGET") or 30, 2048
  local common = { "matmul_tuning", "--axis=by=tiled", "--axis=n=" .. n, "--out=r.json" }
  local seconds, ours, said =
    timed("tune", "--no-cache", ("--budget=%gs"):format(budget), table.unpack(common))
  print(said)
  local folder = t.folder { ["k.cu"] = embedded.read "kernels/matmul_tiled.cu" }
  need.packages("python3", "kernel_tuner", "cupy")
  local peer = t.command {
    "python3",
    t.source .. "/bench/tune/peer.py",
    "k.cu",
    n,
    seconds,
    cwd = folder,
    env = { CUPY_CACHE_DIR = folder },
  }
  local theirs, tried = peer.stdout:match "(matmul_tuning%S+) (%d+)\n$"
  assert(theirs, peer.stderr)
  local winner, times = ours.best[1].id, {}
  local _, again =
    timed("run", "--repeat=3", "--filter=" .. winner, "--filter=" .. theirs, table.unpack(common))
  for _, case in ipairs(again.cases) do
    times[case.id] = 1e6 * case.time.estimate_s
  end
  local title = "the winner of %d tries in %.0f s"
  row(title:format(#ours.cases, seconds), times[winner], "us", times[theirs])
  row(("  Kernel Tuner's of %d: %s"):format(tried, theirs:match "tiled/(.*)"), times[theirs], "us")
end)
