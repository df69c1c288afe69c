-- Says of each pair of times whether the new one is faster, slower, the same or unsure, and whether
-- measuring it again could tell more.
local noise = require "compare.noise"
local rounds = require "compare.rounds"
local stats = require "gpubench.stats"

local verdict = {}

---@class Judgement
---@field verdict "slower"|"faster"|"same"|"unsure"
---@field ratio number
---@field ci95 number[]
---@field remark? string
---@field suspect? Urgency where it is worth measuring again

---The chance that a comparison of unchanged cases calls any of them slower, however many they are.
local FALSE_ALARM = 0.002

---A change of this many times the significance bar stands, even if one process disagrees.
local GROSS = 4

local COULD_BE_CHANCE = "Over the threshold, but the noise between processes could do that to one "
  .. "of the cases by chance. "
local NOT_IN_ALL = "Over the threshold on average, but some processes do not show it. "
local TOO_NOISY = "The times vary by more than the threshold. "
local REPEAT = "Runs with --repeat 5 can tell."
local REPEAT_MORE = "A larger --repeat, or fewer cases with --filter, can tell."
local NO_EXCUSE = "The new side varies more than the base, which does not excuse its time."

---Student's t. The degrees of freedom are rounded down, so that few values need computing.
---@param tail number
---@return fun(degrees: number): number
local function critical_values(tail)
  local known = {}
  return function(degrees)
    local whole = degrees >= 1 and math.floor(degrees) or 1
    known[whole] = known[whole] or stats.t_critical(tail, whole)
    return known[whole]
  end
end

---The significance bar for each case, corrected for their number (Benjamini and Hochberg). It is
---highest when only one case is slower, and has no correction when all of them are.
---@param changes number[]
---@param noises Noise[]
---@param least number
---@return fun(degrees: number): number
local function common_bar(changes, noises, least)
  local slower = {}
  for i, change in ipairs(changes) do
    if change > least then slower[#slower + 1] = i end
  end
  while true do
    local critical = critical_values(FALSE_ALARM * math.max(#slower, 1) / math.max(#changes, 1))
    local passing = {}
    for _, i in ipairs(slower) do
      local found = noises[i]
      if changes[i] > critical(found.degrees) * found.error then passing[#passing + 1] = i end
    end
    if #passing == #slower then return critical end
    slower = passing
  end
end

---The change that a share of the processes show at least, in the direction of the whole.
---@param found Noise
---@param change number
---@param share number
---@return number size below 0 where it goes the other way
local function shown_by(found, change, share)
  local count = #found.changes
  local others = count - math.ceil(share * count)
  return change > 0 and found.changes[1 + others] or -found.changes[count - others]
end

---A case can have two speeds, or one outlying process, so the single processes must confirm a
---change. A stored base may have been lucky: one new process that is just as fast suggests that.
---@param found Noise
---@param change number
---@param bar number
---@return boolean
local function is_borne_out(found, change, bar)
  local by_most = shown_by(found, change, 0.75)
  if found.is_paired then return by_most > bar / 2 end
  return shown_by(found, change, 1) > bar / 2 or by_most > GROSS * bar
end

---@class Bars
---@field least number the threshold
---@field usual fun(degrees: number): number for a 95% interval
---@field alone fun(degrees: number): number for the only change among all the cases
---@field slower fun(degrees: number): number
---@field unanimous number so many processes do not all agree by chance, whatever the noise

---Whether as many processes as settling may take could show an unsure case to be the same, or
---changed.
---@param found Noise
---@param size number
---@param negligible number
---@param bars Bars
---@return Urgency?
local function urgency_of(found, size, negligible, bars)
  local most, count = rounds.MOST, #found.changes
  local base_then = found.is_paired and most or found.base_count
  local gain = math.sqrt((1 / base_then + 1 / most) / (1 / found.base_count + 1 / count))
  local bar = bars.alone(math.max(found.degrees, base_then - 1)) * gain * found.error
  local may_differ = size > math.max(bars.least, bar)
  -- One process cannot show how processes differ.
  local may_be_same = count == 1
    or size - 2 * found.measured <= negligible and 2 * gain * found.measured <= negligible
  if found.kind == "shared" then return may_differ and "minor" or may_be_same and "idle" or nil end
  return (may_differ or may_be_same) and "open" or nil
end

---@param change number
---@param found Noise
---@param bars Bars
---@return Judgement
local function judge(change, found, bars)
  local size, count, ratio = math.abs(change), #found.changes, math.exp(change)
  local reach = bars.usual(found.degrees) * math.max(found.error, found.measured)
  local negligible = math.max(bars.least, found.resolution)
  -- A gain must stand out from the new side's own noise too.
  local bar = change > 0 and math.max(bars.least, bars.slower(found.degrees) * found.error)
    or math.max(bars.least, bars.alone(found.degrees) * found.error, reach)
  local is_unanimous = count >= bars.unanimous and shown_by(found, change, 1) > negligible
  local is_changed = size > bar and is_borne_out(found, change, bar)
    or is_unanimous and found.is_paired
  local spread = math.exp(math.min(reach, math.log(1e9)))
  ---@type Judgement
  local result = { verdict = "unsure", ratio = ratio, ci95 = { ratio / spread, ratio * spread } }
  if is_changed and change > 0 then
    result.verdict = "slower"
    result.remark = reach > size and found.measured > found.error and NO_EXCUSE or nil
    result.suspect = not is_unanimous and "failing" or nil
  elseif is_changed then
    result.verdict = "faster"
    result.suspect = count < noise.ENOUGH and "minor" or nil
  elseif size <= negligible and 2 * found.measured <= negligible then
    result.verdict = "same"
    -- A power cap that sets in on one side only can hide a change of some percent.
    result.suspect = found.kind == "throttled" and count == 1 and "open" or nil
  else
    local over = size > bar and NOT_IN_ALL or COULD_BE_CHANCE
    local advice = found.base_count < noise.ENOUGH and REPEAT or REPEAT_MORE
    result.remark = (size <= negligible and TOO_NOISY or over) .. advice
    result.suspect = urgency_of(found, size, negligible, bars)
  end
  return result
end

---@param timed TimedPair[] every pair of the comparison: their number raises the bar for each
---@param threshold number
---@param given_noise? number
---@return fun(place: integer): Judgement
function verdict.judge(timed, threshold, given_noise)
  local noises, changes = noise.of_pairs(timed, given_noise), {}
  for i, pair in ipairs(timed) do
    changes[i] = math.log(pair.new.time.estimate_s / pair.base.time.estimate_s)
  end
  local least, level = math.log(1 + threshold), FALSE_ALARM / math.max(#timed, 1)
  ---@type Bars
  local bars = {
    least = least,
    usual = critical_values(0.025),
    alone = critical_values(level),
    slower = common_bar(changes, noises, least),
    unanimous = -math.log(level, 2),
  }
  return function(place)
    local pair, result = timed[place], judge(changes[place], noises[place], bars)
    result.ratio = pair.new.time.estimate_s / pair.base.time.estimate_s
    return result
  end
end

return verdict
