-- Batches on a real card: planted faults and leaks.
local need = require "need"
local planted = require "planted"
local t = require "testing"

local EXPECTED = {
  illegal = { "crashed", "ILLEGAL_ADDRESS" },
  trap = { "crashed", "LAUNCH_FAILED" },
  endless = { "timeout", "timed out" },
  compile = { "failed", "oops" },
  oversize = { "failed", "memory" },
}

t.gpu_test("among planted faults every good case is measured", function()
  local ran = planted.run(planted.FAULTS)
  t.equal({ #ran.cases, ran.status }, { 200, 1 })
  for k, case in ipairs(ran.cases) do
    local expected = EXPECTED[planted.FAULTS[k]] or { "ok" }
    t.equal(case.status, expected[1], case.id .. ": " .. tostring(case.message))
    if expected[2] then
      t.contains(case.message, expected[2])
    else
      assert(case.checked and case.time, case.id)
    end
  end
end)

t.gpu_test("1,000 cases, passing and failing, leave the card's free memory where it was", function()
  need.card_to_itself()
  local ran = t.run(
    t.real,
    [[
    local function use(p)
      local x, y = cuda.alloc("f32", MiB + p.k):fill "random", cuda.alloc("f32", MiB + p.k)
      local scale = cuda.kernel { file = "k.cu", name = "scale" }
        :bind { threads = #x, args = { x, y, #x } }
      kept = { x, y, kept, cuda.stream(), cuda.event(), host.alloc("u8", KiB, { pinned = true }) }
      assert(p.k % 10 ~= 9, "planted")
      return { run = p.k % 2 == 0 and cuda.graph(function() scale() end) or scale }
    end
    local function free() return { metrics = { free = cuda.device().free_memory } } end
    benchmark "warm" { axes = { k = { 1, 2 } }, setup = use }
    benchmark "before" { setup = free }
    benchmark "many" { axes = { k = range(1, 1000) }, setup = use }
    benchmark "after" { setup = free }]],
    { "--max-time", 0.001, files = { ["k.cu"] = planted.KERNELS } }
  )
  local passed = 0
  for _, case in ipairs(ran.cases) do
    passed = passed + (case.status == "ok" and 1 or 0)
  end
  t.equal(passed, 904, ran.cases[1].message)
  local before, after = ran.cases["s/before"].metrics.free, ran.cases["s/after"].metrics.free
  t.equal(after, before)
end)
