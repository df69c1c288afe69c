-- How far two measurements of an unchanged case may lie apart. One process's interval cannot see
-- the spread between processes, so that spread is measured from repeats where there are some, and
-- never taken to be less than what is usual for the clock. All sizes here are logarithms of ratios.
local noise = {}

---@class TimedPair
---@field base ResultCase
---@field new ResultCase
---@field differences? string[] how the two were timed differently

---@class Noise
---@field error number the standard error of the change
---@field degrees number its degrees of freedom
---@field measured number the standard error from measurements alone, with nothing assumed
---@field resolution number the least change that the timer can show
---@field is_repeated boolean whether the case has enough repeats to show its own noise

---The standard deviation between processes that is assumed until the files show another.
local USUAL = { device = 0.01, manual = 0.01, throttled = 0.03, host = 0.05, bus = 0.05 }
---The same for the GPU clock's offset, which rules for short kernels.
local OFFSET_S = 0.05e-6
---With a cold cache a kernel waits on memory for its code and its first data, and how long depends
---on where they lie in that process.
local COLD_START_S = 0.1e-6
---Samples that scatter come from something unsteady, a shared CPU or bus, which also moves whole
---processes: by these shares of the distance from the median to the 95th percentile. A kernel that
---has the card to itself scatters alike in every process.
local PER_SCATTER = { device = 0.1, manual = 0.3, throttled = 0.5, host = 1.5, bus = 1.5 }
local MOST_FROM_SCATTER = 0.1
---The scatter of the GPU clock itself, which says nothing of the work.
local TIMER_SCATTER_S = 0.3e-6
---With as many degrees of freedom from repeats, their spread says more than the samples' does.
local ENOUGH_DEGREES = 6
---A quiet comparison lowers the usual noise, to no less than this share.
local QUIETEST = 0.5
---With fewer cases of a kind than these, their repeats or changes say nothing about each other.
local ENOUGH_REPEATED, ENOUGH_CASES = 8, 3
---The host's memory is shared, and a neighbour can slow a copy threefold for a whole process. A
---guess at that noise has tails as heavy as Student's t with these degrees of freedom.
local BUS_DEGREES = 5
---An interval comes from ten or more batches.
local INTERVAL_DEGREES = 9
local MOST_DEGREES = 1000

local NONE = {}

local function is_throttled(case)
  return case.telemetry and case.telemetry.throttle and case.telemetry.throttle[1]
end

local function crosses_bus(pair)
  return pair.base.crosses_bus or pair.new.crosses_bus
end

local function kind_of(pair)
  if pair.base.clock == "host" or pair.new.clock == "host" then return "host" end
  if crosses_bus(pair) then return "bus" end
  if is_throttled(pair.base) or is_throttled(pair.new) then return "throttled" end
  return (pair.base.clock == "manual" or pair.new.clock == "manual") and "manual" or "device"
end

local function squares_of(time)
  local repeats, mean, squares = time.repeats_s or NONE, 0, 0
  for i, seconds in ipairs(repeats) do
    local step = math.log(seconds) - mean
    mean = mean + step / i
    squares = squares + step * step * (i - 1) / i
  end
  return squares, math.max(#repeats, 1)
end

---The variance between processes, pooled over the repeats of both sides.
---@return number variance
---@return integer degrees 0 where neither side was repeated
---@return number weight turns that variance into the change's
local function spread_of(pair)
  local base_squares, base_count = squares_of(pair.base.time)
  local new_squares, new_count = squares_of(pair.new.time)
  local degrees = base_count + new_count - 2
  local variance = degrees > 0 and (base_squares + new_squares) / degrees or 0
  return variance, degrees, 1 / base_count + 1 / new_count
end

local function median(values)
  table.sort(values)
  return values[#values // 2 + 1]
end

---The noise that is typical of these cases. Repeats show it directly. Without them the changes
---themselves can show a quiet machine, but never a noisy one: large changes may be real.
local function typical_of(pairs_of_kind, usual)
  local variances, changes = {}, {}
  for i, pair in ipairs(pairs_of_kind) do
    local variance, degrees = spread_of(pair)
    -- The median of a sample variance is below the true one by this factor (Wilson and Hilferty).
    if degrees > 0 then variances[#variances + 1] = variance / (1 - 2 / (9 * degrees)) ^ 3 end
    changes[i] = math.abs(math.log(pair.new.time.estimate_s / pair.base.time.estimate_s))
  end
  if #variances >= ENOUGH_REPEATED then
    return math.max(math.sqrt(median(variances)), QUIETEST * usual)
  end
  if #changes < ENOUGH_CASES then
    -- The two sides of an A/B run share their process.
    local first = pairs_of_kind[1]
    return first and first.base.variant ~= first.new.variant and QUIETEST * usual or usual
  end
  -- The median change between two processes is about one standard deviation; twice that is safe.
  return math.min(math.max(2 * median(changes), QUIETEST * usual), usual)
end

---The variance that a process's own interval shows; the repeats of a side include it already.
local function own_variance(time)
  if #(time.repeats_s or NONE) > 1 then return 0 end
  return ((time.ci95_s[2] - time.ci95_s[1]) / (2 * 1.96 * time.estimate_s)) ^ 2
end

---An error of the GPU clock in one call of `run`, as a share of the case's time.
local function timer_share(case, seconds)
  if case.clock ~= "gpu" then return 0 end
  return seconds / ((case.work or NONE).per or 1) / case.time.estimate_s
end

local function scatter_of(case)
  local time = case.time
  if not (time.p95_s and time.median_s) then return 0 end
  return (time.p95_s - time.median_s) / time.estimate_s - timer_share(case, TIMER_SCATTER_S)
end

local function cold_start_of(case)
  return case.cache == "cold" and timer_share(case, COLD_START_S) or 0
end

---What stands in for a case's own repeats while it has too few.
local function guessed_noise(pair, kind)
  local scatter = math.max(scatter_of(pair.base), scatter_of(pair.new))
  local cold_start = math.min(cold_start_of(pair.base), cold_start_of(pair.new))
  -- When a power cap sets in is a matter of chance for each case, however quiet the others were.
  local cap = kind == "throttled" and USUAL.throttled or 0
  return math.max(math.min(PER_SCATTER[kind] * scatter, MOST_FROM_SCATTER), cold_start, cap)
end

---@param timed TimedPair[] every pair of the comparison
---@param given? number the user's figure for the noise between processes
---@return fun(pair: TimedPair): Noise
function noise.model(timed, given)
  local by_kind, typical = {}, {}
  for kind in pairs(USUAL) do
    by_kind[kind] = {}
  end
  for _, pair in ipairs(timed) do
    table.insert(by_kind[kind_of(pair)], pair)
  end
  for kind, usual in pairs(USUAL) do
    typical[kind] = given or typical_of(by_kind[kind], usual)
  end
  return function(pair)
    local spread, degrees, weight = spread_of(pair)
    local offset = math.min(timer_share(pair.base, OFFSET_S), timer_share(pair.new, OFFSET_S))
    local kind = kind_of(pair)
    local is_repeated = degrees >= ENOUGH_DEGREES
    local is_guessed = not given and not is_repeated
    local guess = is_guessed and guessed_noise(pair, kind) or 0
    local declared = not given and math.max(pair.base.noise or 0, pair.new.noise or 0) or 0
    local assumed = weight * math.max(typical[kind], offset, guess, declared) ^ 2
    local excess = math.max(weight * spread - assumed, 0)
    local base_own, new_own = own_variance(pair.base.time), own_variance(pair.new.time)
    local variance = assumed + excess + base_own + new_own
    -- Satterthwaite's degrees of freedom: what was estimated from few values lowers them.
    local doubt = excess ^ 2 / math.max(degrees, 1)
      + (base_own ^ 2 + new_own ^ 2) / INTERVAL_DEGREES
      + (is_guessed and crosses_bus(pair) and assumed ^ 2 / BUS_DEGREES or 0)
    return {
      error = math.sqrt(variance),
      degrees = doubt > 0 and math.min(variance ^ 2 / doubt, MOST_DEGREES) or MOST_DEGREES,
      measured = math.sqrt(weight * spread + base_own + new_own),
      resolution = 2 * offset,
      is_repeated = is_repeated,
    }
  end
end

return noise
