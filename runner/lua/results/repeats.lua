-- Combines a case's rounds under --repeat, each from a fresh process, into one record.
local json = require "gpubench.json"
local stats = require "gpubench.stats"

local repeats = {}

local critical = {}

---@param times table[]
---@param value fun(time: table): number
---@return number
local function mean(times, value)
  local sum = 0
  for _, time in ipairs(times) do
    sum = sum + value(time)
  end
  return sum / #times
end

---Student's t on the processes' estimates. A few estimates can agree by chance, so it is never
---narrower than their own intervals allow for a mean of that many.
---@param times table[]
---@param estimate number
---@return number half_width
local function half_width(times, estimate)
  local count = #times
  critical[count] = critical[count] or stats.t_critical(0.025, count - 1)
  local between = mean(times, function(time)
    return (time.estimate_s - estimate) ^ 2
  end)
  local within = mean(times, function(time)
    return ((time.ci95_s[2] - time.ci95_s[1]) / 2) ^ 2
  end)
  return math.max(critical[count] * math.sqrt(between / (count - 1)), math.sqrt(within / count))
end

---The quantiles of all rounds' samples together, each round weighing the same.
---@param times table[]
---@return number[]?
local function pooled_quantiles(times)
  local all, pooled = {}, {}
  for _, time in ipairs(times) do
    if not time.quantiles_s then return nil end
    table.move(time.quantiles_s, 1, #time.quantiles_s, #all + 1, all)
  end
  table.sort(all)
  local steps = #times[1].quantiles_s - 1
  for step = 0, steps do
    -- Each step owns one value a round; the middle one stands for them, except at the two ends.
    local first, last = step * #times + 1, (step + 1) * #times
    pooled[step + 1] = (all[(first + last) // 2] + all[(first + last + 1) // 2]) / 2
  end
  pooled[1], pooled[steps + 1] = all[1], all[#all]
  return pooled
end

---@param times table[] two or more
---@return table time
function repeats.combine_times(times)
  local function mean_of(key)
    return mean(times, function(time)
      return time[key]
    end)
  end
  local estimate = mean_of "estimate_s"
  local half, quantiles = half_width(times, estimate), pooled_quantiles(times)
  local combined = {
    estimate_s = estimate,
    -- A time is above zero. Where the interval would reach it, the same ratio is taken downwards.
    ci95_s = {
      half < estimate and estimate - half or estimate ^ 2 / (estimate + 2 * half),
      estimate + half,
    },
    median_s = quantiles and quantiles[#quantiles // 2 + 1] or mean_of "median_s",
    p95_s = quantiles and quantiles[#quantiles - 1] or mean_of "p95_s",
    stdev_s = math.sqrt(mean(times, function(time)
      return time.stdev_s ^ 2 + (time.estimate_s - estimate) ^ 2
    end)),
    offset_s = mean_of "offset_s",
    quantiles_s = quantiles,
    min_s = math.huge,
    gated = true,
    samples = 0,
    stop = times[1].stop,
    repeats_s = {},
  }
  for i, time in ipairs(times) do
    combined.repeats_s[i], combined.samples = time.estimate_s, combined.samples + time.samples
    combined.min_s, combined.gated =
      math.min(combined.min_s, time.min_s), combined.gated and time.gated
    if time.stop:find "^max" then combined.stop = time.stop end
  end
  return combined
end

---A case that failed in any round has failed. Otherwise the round nearest to the mean gives what
---cannot be averaged, such as metrics and telemetry. The caller derives the rates again.
---@param rounds table[] the records' fields
---@return table record
function repeats.combine(rounds)
  local last, times = rounds[#rounds], {}
  if last.status ~= "ok" or not last.time then
    if #rounds > 1 and last.message then
      last.message = ("%s\n  (in repeat %d; the earlier ones passed)"):format(last.message, #rounds)
    end
    return last
  end
  if #rounds == 1 then
    last.time.repeats_s = { last.time.estimate_s }
    return last
  end
  for i, round in ipairs(rounds) do
    times[i] = round.time
  end
  local time, record, warnings, seen = repeats.combine_times(times), last, {}, {}
  for _, round in ipairs(rounds) do
    local distance = math.abs(round.time.estimate_s - time.estimate_s)
    if distance < math.abs(record.time.estimate_s - time.estimate_s) then record = round end
    for _, warning in ipairs(round.warnings) do
      if not seen[warning] then
        warnings[#warnings + 1], seen[warning] = warning, true
      end
    end
  end
  record.time, record.warnings = time, json.array(warnings)
  return record
end

return repeats
