-- Replaces the outliers ("wild" values) of a series, and leaves its steps as sharp as they were.
local stats = require "gpubench.stats"

local outliers = {}

---In standard deviations from the running median.
local WILD = 3

---The median size of the difference between two normal values, in their standard deviations.
local MEDIAN_GAP = 0.9539

---The standard deviation, from the gaps between neighbours, which steps and creep barely touch.
---Their median says which gaps are wild; the others together are the more exact measure.
---@param values number[] at least two
---@return number
local function deviation_of(values)
  local gaps = {}
  for i = 2, #values do
    gaps[i - 1] = math.abs(values[i] - values[i - 1])
  end
  table.sort(gaps)
  local limit = WILD * math.sqrt(2) * stats.median(gaps) / MEDIAN_GAP
  local squares, count = 0, 0
  for _, gap in ipairs(gaps) do
    if gap > limit then break end
    squares, count = squares + gap * gap, count + 1
  end
  return math.sqrt(squares / count / 2)
end

---Replaces each value that is further than `limit` from the median of the 2 * reach + 1 around it.
---@return number[] tamed
---@return number share of the values that were wild, on the side that has more of them
local function tame(values, reach, limit)
  local tamed, above, below = {}, 0, 0
  for i, value in ipairs(values) do
    local first = math.max(math.min(i - reach, #values - 2 * reach), 1)
    local last, under, over = math.min(first + 2 * reach, #values), 0, 0
    for k = first, last do
      local gap = value - values[k]
      if gap > limit then
        under = under + 1
      elseif gap < -limit then
        over = over + 1
      end
    end
    local half = (last - first + 1) / 2
    if under > half then above = above + 1 end
    if over > half then below = below + 1 end
    local is_wild = under > half or over > half
    tamed[i] = is_wild and stats.median(values, first, last) or value
  end
  return tamed, math.max(above, below) / #values
end

---The chance that wild values are the majority of a window.
local function chance_of_majority(share, reach)
  local size, chance, ways = 2 * reach + 1, 0, 1.0
  for tame_count = 0, reach do
    chance = chance + ways * share ^ (size - tame_count) * (1 - share) ^ tame_count
    ways = ways * (size - tame_count) / (tame_count + 1)
  end
  return chance
end

---Where outliers are common, several in a row happen by chance. The window grows until they are
---unlikely to be its majority.
---@param values number[] at least two
---@param least_deviation number
---@param false_alarm number the chance that a cluster of wild runs is left in
---@return number[] tamed
---@return number deviation
function outliers.remove(values, least_deviation, false_alarm)
  local deviation = math.max(deviation_of(values), least_deviation)
  local reach = 2
  local tamed, share = tame(values, reach, WILD * deviation)
  while #values * chance_of_majority(share, reach) > false_alarm and 4 * reach < #values do
    reach = reach + 1
  end
  if reach > 2 then tamed = tame(values, reach, WILD * deviation) end
  return tamed, deviation
end

return outliers
