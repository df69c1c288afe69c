-- Says of each pair of times whether the new one is faster, slower, the same, or unsure.
local noise = require "compare.noise"
local stats = require "gpubench.stats"

local verdict = {}

---The chance that a comparison of unchanged cases calls any of them slower, however many they are.
local FALSE_ALARM = 0.002

local COULD_BE_CHANCE = "Over the threshold, but the noise between processes could do that to one "
  .. "of the cases by chance. "
local REPEAT = COULD_BE_CHANCE .. "Runs with --repeat 5 can tell."
local REPEAT_MORE = COULD_BE_CHANCE .. "A larger --repeat, or fewer cases with --filter, can tell."
local TOO_NOISY = "The times vary by more than the threshold. Runs with a larger --repeat or "
  .. "--max-time can tell."

---Student's t by degrees of freedom, which are rounded down so that few need computing.
local function critical_values(tail)
  local known = {}
  return function(degrees)
    local whole = degrees >= 1 and math.floor(degrees) or 1
    known[whole] = known[whole] or stats.t_critical(tail, whole)
    return known[whole]
  end
end

---@param timed TimedPair[] every pair of the comparison: their number raises the bar for each
---@param threshold number
---@param given_noise? number
---@return fun(pair: TimedPair, row: ComparedCase): string? fills the row; says why it is unsure
function verdict.judge(timed, threshold, given_noise)
  local noise_of, least = noise.model(timed, given_noise), math.log(1 + threshold)
  local t_95, t_all = critical_values(0.025), critical_values(FALSE_ALARM / math.max(#timed, 1))
  return function(pair, row)
    local ratio, found = pair.new.time.estimate_s / pair.base.time.estimate_s, noise_of(pair)
    local change, reach = math.abs(math.log(ratio)), math.exp(t_95(found.degrees) * found.error)
    local negligible = math.max(least, found.resolution)
    row.ratio, row.ci95 = ratio, { ratio / reach, ratio * reach }
    if change > least and change > t_all(found.degrees) * found.error then
      row.verdict = ratio > 1 and "slower" or "faster"
    elseif change <= negligible and 2 * found.measured <= negligible then
      row.verdict = "same"
    else
      row.verdict = "unsure"
      if change <= negligible then return TOO_NOISY end
      return found.is_repeated and REPEAT_MORE or REPEAT
    end
  end
end

return verdict
