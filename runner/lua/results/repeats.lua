-- Combines a case's rounds under --repeat, each from a fresh process, into one record.
local copy = require "common.copy"
local json = require "gpubench.json"
local likeness = require "results.likeness"
local stats = require "gpubench.stats"

local repeats = {}

local LARGEST = 0x1.fffffffffffffp1023

local CUT_SHORT = { ["max-time"] = true, ["max-samples"] = true }

local critical = {}

---A power of two near the largest estimate. Sums and squares are taken in this unit, so that no
---time overflows them or vanishes in them, and dividing by it loses nothing.
---@param times table[]
---@return number
local function unit_of(times)
  local largest = 0
  for _, time in ipairs(times) do
    largest = math.max(largest, time.estimate_s)
  end
  return 2.0 ^ math.min(math.floor(math.log(largest, 2)), 1023)
end

---@param times table[]
---@param value fun(time: table): number
---@return number
local function mean(times, value)
  local unit, sum = unit_of(times), 0
  for _, time in ipairs(times) do
    sum = sum + value(time) / unit
  end
  return math.min(sum / #times * unit, LARGEST)
end

---@param times table[]
---@param value fun(time: table): number
---@return number
local function root_mean_square(times, value)
  local unit, sum = unit_of(times), 0
  for _, time in ipairs(times) do
    sum = sum + (value(time) / unit) ^ 2
  end
  return math.min(math.sqrt(sum / #times) * unit, LARGEST)
end

---@param a number
---@param b number
---@return number
local function hypotenuse(a, b)
  local longer, shorter = math.max(a, b), math.min(a, b)
  if shorter == 0 then return longer end
  return math.min(longer * math.sqrt(1 + (shorter / longer) ^ 2), LARGEST)
end

---Student's t on the processes' estimates. A few estimates can agree by chance, so it is never
---narrower than their own intervals allow for a mean of that many.
---@param times table[]
---@param estimate number
---@param between number how far the estimates are from their mean
---@return number[] interval
local function interval_of(times, estimate, between)
  local count = #times
  critical[count] = critical[count] or stats.t_critical(0.025, count - 1)
  local within = root_mean_square(times, function(time)
    return (time.ci95_s[2] - time.ci95_s[1]) / 2
  end)
  local half = math.max(critical[count] * between / math.sqrt(count - 1), within / math.sqrt(count))
  -- A time is above zero. Where the interval would reach it, the same ratio is taken downwards.
  local low = half < estimate and estimate - half or estimate / (1 + 2 * (half / estimate))
  return { low, math.min(estimate + half, LARGEST) }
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
    -- Each quantile is the median of its slice of the sorted values, which has one for each round.
    pooled[step + 1] = stats.median(all, step * #times + 1, (step + 1) * #times)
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
  local between = root_mean_square(times, function(time)
    return time.estimate_s - estimate
  end)
  local within = root_mean_square(times, function(time)
    return time.stdev_s
  end)
  local quantiles = pooled_quantiles(times)
  local combined = {
    estimate_s = estimate,
    ci95_s = interval_of(times, estimate, between),
    median_s = quantiles and quantiles[#quantiles // 2 + 1] or mean_of "median_s",
    p95_s = quantiles and quantiles[#quantiles - 1] or mean_of "p95_s",
    stdev_s = hypotenuse(between, within),
    offset_s = mean_of "offset_s",
    tick_s = times[1].tick_s,
    resolution_s = times[1].resolution_s and mean(times, function(time)
      return time.resolution_s or 0
    end),
    single_calls = times[1].single_calls,
    quantiles_s = quantiles,
    min_s = math.huge,
    gated = true,
    samples = 0,
    stop = times[1].stop,
    repeats_s = {},
  }
  local all_traced = true
  for i, time in ipairs(times) do
    combined.repeats_s[i] = time.estimate_s
    combined.samples = combined.samples + time.samples
    combined.min_s = math.min(combined.min_s, time.min_s)
    combined.gated = combined.gated and time.gated
    if CUT_SHORT[time.stop] then combined.stop = time.stop end
    all_traced = all_traced and time.busy_s ~= nil
  end
  combined.busy_s = all_traced and mean_of "busy_s" or nil
  return combined
end

---How a round differs from another, such that their times cannot be averaged.
---@param round table
---@param other table
---@return string?
local function difference(round, other)
  local own, others = likeness.of_method(round, other)
  if own then return ("timed %s, and the rest %s"):format(own, others) end
  if round.backend ~= other.backend then return "run on another back end" end
  for _, key in ipairs { "bytes", "flops", "items" } do
    local amount, other_amount = (round.work or {})[key], (other.work or {})[key]
    if amount ~= other_amount then return "given other " .. key end
  end
end

---The rounds of one kind. A gated time is free of the host's delays, so that kind is preferred;
---then the most numerous, then the earliest.
---@param rounds table[]
---@return table[] kept
---@return string? warning about the others
local function alike_rounds(rounds)
  local kinds = {}
  for _, round in ipairs(rounds) do
    local at = 1
    while kinds[at] and difference(round, kinds[at][1]) do
      at = at + 1
    end
    kinds[at] = kinds[at] or {}
    table.insert(kinds[at], round)
  end
  local function rank(kind)
    return #kind + (kind[1].time.gated and #rounds or 0)
  end
  local kept = kinds[1]
  for _, kind in ipairs(kinds) do
    if rank(kind) > rank(kept) then kept = kind end
  end
  if #kinds == 1 then return kept end
  local other = kinds[kinds[1] == kept and 2 or 1]
  local warning = "the time leaves out %d of %d repeats, which were %s"
  return kept, warning:format(#rounds - #kept, #rounds, difference(other[1], kept[1]))
end

---@param rounds table[]
---@return string[] each warning of any round, once
local function all_warnings(rounds)
  local warnings, seen = json.array(), {}
  for _, round in ipairs(rounds) do
    for _, warning in ipairs(round.warnings or {}) do
      if not seen[warning] then table.insert(warnings, warning) end
      seen[warning] = true
    end
  end
  return warnings
end

---@param rounds table[]
---@return table<string, number>? error each figure's largest in any round
local function largest_error(rounds)
  local largest = {}
  for _, round in ipairs(rounds) do
    for key, value in pairs(round.error or {}) do
      largest[key] = math.max(largest[key] or value, value)
    end
  end
  return next(largest) and largest
end

---A case is verified if every round was, even a round whose time is left out. The first round that
---fell short says why.
---@param record table
---@param rounds table[]
local function combine_verdicts(record, rounds)
  local calls, unverified = 0, nil
  for _, round in ipairs(rounds) do
    if round.checked == false then record.checked = false end
    record.verified = record.verified and round.verified
    record.reference = record.reference or round.reference
    record.sanitized = record.sanitized or round.sanitized
    unverified = unverified or round.unverified
    calls = calls + (round.verified_calls or 0)
  end
  record.verified_calls = record.verified and calls
  record.unverified = unverified
  record.error = largest_error(rounds)
end

---@param rounds table[] all alike
---@return table record
local function average(rounds)
  local times, nearest = {}, rounds[#rounds]
  for i, round in ipairs(rounds) do
    times[i] = round.time
  end
  local time = #times > 1 and repeats.combine_times(times) or copy(times[1])
  if #times == 1 then time.repeats_s = { time.estimate_s } end
  local function distance(round)
    return math.abs(round.time.estimate_s - time.estimate_s)
  end
  for _, round in ipairs(rounds) do
    if distance(round) < distance(nearest) then nearest = round end
  end
  local record = copy(nearest)
  record.time = time
  record.warnings = all_warnings(rounds)
  return record
end

---A case that failed in any round has failed. Otherwise the rounds that were measured alike are
---averaged, and the one nearest to their mean gives what cannot be, such as metrics and telemetry.
---The caller derives the rates again. The rounds themselves are left as they are.
---@param rounds table[] the records' fields
---@return table record
function repeats.combine(rounds)
  local last = rounds[#rounds]
  if last.status ~= "ok" or not last.time then
    local record = copy(last)
    if #rounds > 1 and last.message then
      local form = "%s\n  (in repeat %d; the earlier ones passed)"
      record.message = form:format(last.message, #rounds)
    end
    return record
  end
  local kept, warning = alike_rounds(rounds)
  local record = average(kept)
  combine_verdicts(record, rounds)
  if warning then table.insert(record.warnings, warning) end
  return record
end

return repeats
