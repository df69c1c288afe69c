-- Comparisons of simulated runs whose noise is known, to count false alarms and catches.
local compare = require "compare"
local records = require "records"

local simulated = {}

local function normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

-- Each process's own interval is ±0.1%, far narrower than the noise between processes.
local function run(setting, slowdown)
  local cases = {}
  for i = 1, setting.cases do
    local noise = type(setting.noise) == "function" and setting.noise(i) or setting.noise
    local truth, repeats, sum = 1e-5 * i * (i == 1 and slowdown or 1), {}, 0
    for k = 1, setting.repeats do
      repeats[k] = truth * (1 + noise * normal())
      sum = sum + repeats[k]
    end
    local mean = sum / #repeats
    local time = { estimate_s = mean, ci95_s = { 0.999 * mean, 1.001 * mean } }
    time.repeats_s = #repeats > 1 and repeats or {}
    cases[i] = { id = "s/b/i=" .. i, status = "ok", clock = "gpu", time = time }
  end
  return records.results(cases)
end

-- Of 200 seeded comparisons: how many exit 1 or, given a `slowdown` of one case, call it slower.
-- `setting` has `cases`, `repeats` and `noise`, which may be a function of the case's number.
function simulated.alarms(setting, slowdown)
  local alarms = 0
  for seed = 1, 200 do
    math.randomseed(seed + (setting.seed or 0))
    local comparison = compare.runs(run(setting, 1), run(setting, slowdown or 1))
    local alarm = comparison.exit_status == 1
    for _, row in ipairs(slowdown and comparison.cases or {}) do
      if row.id == "s/b/i=1" then alarm = row.verdict == "slower" end
    end
    alarms = alarms + (alarm and 1 or 0)
  end
  return alarms
end

return simulated
