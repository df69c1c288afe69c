-- How much faults in a batch, and a second run on the card, move the times of other cases.
local json = require "gpubench.json"
local planted = require "planted"
local start = require "background"
local t = require "testing"

t.gpu_test("among planted faults the good cases read as in a clean run", function()
  local clean, mixed, gaps = t.all_ok(planted.run {}), planted.run(planted.FAULTS).cases, {}
  for k, case in ipairs(mixed) do
    for _, side in ipairs { case, clean[k] } do
      if side.telemetry and side.telemetry.throttle[1] then t.skip "the card is throttled" end
    end
    if not planted.FAULTS[k] then
      gaps[#gaps + 1] = math.abs(case.time.estimate_s / clean[k].time.estimate_s - 1)
    end
  end
  table.sort(gaps)
  local median, worst = gaps[#gaps // 2], gaps[#gaps]
  print(("gap from the clean run: median %.2f%%, worst %.2f%%"):format(100 * median, 100 * worst))
  t.near(median, 0, 0.02, "the median gap")
  t.near(worst, 0, 0.1, "the worst gap")
end)

t.gpu_test("two runs on one card take turns, and read what one alone reads", function()
  local source = [[benchmark "b" { axes = { k = range(1, 6) }, setup = function()
    local spin = cuda.kernel { file = "k.cu", name = "spin" }
    return { run = spin:bind { threads = 1, args = { 4e6 } } }
  end }]]
  local folder = t.folder { ["s.lua"] = source, ["k.cu"] = planted.KERNELS }
  local function begin(name, filter)
    return start {
      t.real,
      "run",
      "s.lua",
      "--min-time=0.15",
      "--filter",
      filter,
      "--out",
      name,
      cwd = folder,
    }
  end
  local function cases_of(name)
    return json.decode(t.read(folder .. "/" .. name)).cases
  end
  t.equal(begin("alone.json", "*=1"):finish(), 0)
  local first <close> = begin("first.json", "*")
  local second <close> = begin("second.json", "*")
  t.contains(select(2, first:finish()) .. select(2, second:finish()), "taking turns")
  local alone, worst = cases_of("alone.json")[1].time.estimate_s, 0
  for _, name in ipairs { "first.json", "second.json" } do
    for _, case in ipairs(cases_of(name)) do
      worst = math.max(worst, math.abs(case.time.estimate_s / alone - 1))
    end
  end
  print(("worst gap from a run alone: %.2f%%"):format(100 * worst))
  t.near(worst, 0, 0.03)
end)
