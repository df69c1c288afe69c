-- make bench-recipes: each recipe's figure beside its peer's, from one card in one sitting.
-- PyTorch is skipped where it is not installed. It is timed between two events, which adds about
-- 3 µs a call, so the products' ratios at 1024 and 2048 largely show that difference in method.
-- Under the power cap the data counts too: on an H200, PyTorch's FP64 product reads 60.4 TFLOP/s on
-- values that were widened from FP32.
local json = require "gpubench.json"
local t = require "testing"

local RECIPES = {
  "transfers", "stream", "memory_levels", "peak_fma", "gemm", "matmul_tuning", "reduction",
  "overlap", "atomics", "access_patterns", "hopper",
}

local TURNS = 3

local function measure(seconds, ...)
  local path = t.folder() .. "/recipes.json"
  local ran = t.command { t.real, "run", "--max-time", seconds, "--out", path, ... }
  if ran.status ~= 0 then io.stderr:write(ran.stdout, ran.stderr) end
  return path
end

local function read(path) return assert(json.decode(assert(t.read(path), path))) end

local given = os.getenv "RESULTS" or ""
local chosen = { table.unpack(RECIPES) }
for _, recipe in ipairs(RECIPES) do
  local cases = recipe == "matmul_tuning" and "/*/n=4096/step=8/*/tile=128x128" or "/*"
  chosen[#chosen + 1] = "--filter=" .. recipe .. cases
end
chosen[#chosen + 1] = "--filter=matmul_tuning/*cublas*"
local results = read(given ~= "" and given or measure("0.3", table.unpack(chosen)))

-- The timed cases whose ids begin so, in the order of the run.
local function cases(prefix)
  local found, was_run = {}, false
  for _, case in ipairs(results.cases) do
    if case.id:sub(1, #prefix) == prefix then
      was_run, found[#found + 1] = true, case.time and case
    end
  end
  if not was_run then t.skip("the run left out " .. prefix) end
  assert(found[1], "no case of " .. prefix .. " has a time")
  return found
end

local function rate(case)
  if case.rates.flops_per_s then return case.rates.flops_per_s, 1e12, "TFLOP/s" end
  return case.rates.bytes_per_s, 1e9, "GB/s"
end

local function fastest(prefix)
  local list = cases(prefix)
  table.sort(list, function(a, b) return a.time.estimate_s < b.time.estimate_s end)
  return list[1]
end

local function verdict(met) return met and "met" or "MISSED" end

local function row(case, peer, least, most)
  local own, scale, unit = rate(case)
  local ratio = own / peer
  local target = most and ("%.2f-%.2f"):format(least, most) or ("%.2f"):format(least)
  print(("  %-68s %7.1f %7.1f %-7s %5.3f  %-9s %s"):format(case.id, own / scale, peer / scale, unit,
    ratio, target, verdict(ratio >= least and ratio <= (most or ratio))))
end

local function section(title, body)
  print(title)
  t.test(title, body)
end

-- A peer prints a case's id and its own rate on each line.
local function peer_rates(words)
  local ran = t.command(words)
  if ran.status == 127 or ran.stderr:find "is not installed" then
    print("  skipped: " .. ran.stderr:gsub("\n$", ""))
    t.skip(ran.stderr)
  end
  t.equal(ran.status, 0, ran.stderr)
  return ran.stdout:gmatch "(%S+) (%S+)\n"
end

-- The two sets between which the cost goes a third of the way up to the largest set's.
local function step(list, cost, from, to)
  local sets = {}
  for _, case in ipairs(list) do
    if case.params.bytes >= from and case.params.bytes <= to then sets[#sets + 1] = case end
  end
  table.sort(sets, function(a, b) return a.params.bytes < b.params.bytes end)
  local low, high, i = cost(sets[1]), cost(sets[#sets]), 1
  while i < #sets - 1 and cost(sets[i + 1]) < low + (high - low) / 3 do
    i = i + 1
  end
  return sets[i].params.bytes, sets[i + 1].params.bytes
end

local function steps(benchmark, cost, l1, l2)
  local sizes
  for _, case in ipairs(results.cases) do
    if case.id == "memory_levels/sizes" then sizes = assert(case.metrics, case.message) end
  end
  if not sizes then t.skip "the run left out memory_levels/sizes" end
  for _, level in ipairs {
    { "L1", l1, 0, 1 << 20, sizes.l1_kib * 1024 },
    { "L2", l2, 2 << 20, math.huge, sizes.l2_mib * (1 << 20) },
  } do
    local name, part, from, to, size = table.unpack(level)
    local list = {}
    for _, case in ipairs(cases("memory_levels/" .. benchmark)) do
      if case.id:find(part, 1, true) then list[#list + 1] = case end
    end
    local below, above = step(list, cost, from, to)
    -- An L2 in two halves keeps copies of the other half's lines, so its step may come at half.
    local met = below <= size and above >= size / 2
    print(("  %-9s steps from %6d to %6d KiB; %s holds about %6d KiB  %s"):format(benchmark,
      below // 1024, above // 1024, name, size // 1024, verdict(met)))
  end
end

local function effect(what, slow, fast, least)
  local ratio = cases(slow)[1].time.estimate_s / cases(fast)[1].time.estimate_s
  local met = ratio >= least
  print(("  %-50s %7.2f times; at least %-4g %s"):format(what, ratio, least, verdict(met)))
end

print(results.devices[1] and results.devices[1].name or "no CUDA device")
print(("  %-68s %7s %7s %-7s %5s  %s"):format("case", "recipe", "peer", "", "ratio", "target"))

section("every recipe passes its checks", function()
  for _, case in ipairs(results.cases) do
    assert(case.status == "ok" or case.status == "skipped", case.id .. ": " .. case.status)
  end
end)

-- Other work on the host slows a transfer, so the two take turns and each one's best counts.
section("beside a C loop on the Driver API, best of " .. TURNS, function()
  local ids, own, peer = {}, {}, {}
  cases "transfers/"
  for _ = 1, TURNS do
    for id, figure in peer_rates { t.source .. "/../transfer-peer" } do
      if not peer[id] then ids[#ids + 1] = id end
      peer[id] = math.max(peer[id] or 0, tonumber(figure))
    end
    for _, case in ipairs(read(measure("0.1", "transfers", "--axis", "bytes=64Mi")).cases) do
      if not own[case.id] or rate(case) > rate(own[case.id]) then own[case.id] = case end
    end
  end
  for _, id in ipairs(ids) do
    row(own[id], peer[id], 0.97, 1.03)
  end
end)

section("beside PyTorch", function()
  cases "stream/"
  for id, figure in peer_rates { "python3", t.source .. "/bench/torch_peer.py" } do
    row(cases(id)[1], tonumber(figure), id:find "^stream" and 0.98 or 0.97)
  end
end)

section("beside the rate that clock and core count give", function()
  for _, case in ipairs(cases "peak_fma/") do
    row(case, case.metrics.limit_tflops * 1e12, 0.9)
  end
end)

section("the best tiled product beside cuBLAS", function()
  row(fastest "matmul_tuning/matmul/by=tiled", rate(fastest "matmul_tuning/matmul/by=cublas"), 0.8)
end)

section("the best reduction beside a copy", function()
  row(fastest "reduction/sum", rate(fastest "reduction/copy"), 0.9)
end)

section("steps by working set", function()
  steps("latency", function(case) return case.time.estimate_s end, "memory=device", "memory=device")
  steps("bandwidth", function(case) return 1 / rate(case) end, "through=l1", "through=l2")
end)

section("effects", function()
  local pipeline, add = "overlap/pipeline/steps=2048/streams=", "atomics/add/counters="
  local gather = "access_patterns/coalescing/stride="
  local banks = "access_patterns/bank_conflicts/stride="
  effect("one stream over four", pipeline .. 1, pipeline .. 4, 1.5)
  effect("one global counter over 4,096", add .. "1/memory=global", add .. "4096/memory=global", 4)
  effect("a stride of 32 over 1 in device memory", gather .. 32, gather .. 1, 4)
  effect("a stride of 32 over 33 in shared memory", banks .. 32, banks .. 33, 16)
end)
