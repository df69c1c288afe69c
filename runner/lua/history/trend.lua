-- Finds the steps and the creep in one series of times. It works on their logarithms, and takes the
-- noise from the series itself, since a run's own interval cannot see what differs between runs.
local levels = require "history.levels"
local outliers = require "history.outliers"
local stats = require "gpubench.stats"

local trend = {}

---The chance that noise alone gives a series a step, however long it is; the same for creep.
local FALSE_ALARM = 0.005

---Times that agree more closely than this do so because a timer rounds.
local LEAST_NOISE = 0.001

local known = {}

---Student's t for the most striking of `tries` two-sided tests.
local function bar(tries, degrees)
  local key = tries .. " " .. degrees
  known[key] = known[key] or stats.t_critical(FALSE_ALARM / 2 / tries, math.max(degrees, 1))
  return known[key]
end

local function size_of(piece)
  return piece.last - piece.first + 1
end

---@param pieces HistoryPiece[]
---@return number variance of the residuals
---@return integer degrees
local function residual_of(pieces)
  local squares, degrees = 0, 0
  for _, piece in ipairs(pieces) do
    squares = squares + piece.squares
    degrees = degrees + size_of(piece) - (piece.slope == 0 and 1 or 2)
  end
  return math.max(squares / math.max(degrees, 1), LEAST_NOISE ^ 2), degrees
end

---The variance of a piece's fit at either of its ends, in that of one value.
local function end_variance(piece)
  local size = size_of(piece)
  return 1 / size + (piece.slope == 0 and 0 or (size / 2) ^ 2 / levels.leverage(size))
end

---@class HistoryFit
---@field pieces HistoryPiece[]
---@field count integer
---@field variance number
---@field degrees integer
---@field least number the threshold, as a logarithm

---Whether the difference between the ends of two pieces is large, and more than chance. A series
---may be noisier in one stretch than in the rest.
---@param fit HistoryFit
local function stands_out(fit, change, left, right, tries)
  local variance = math.max(fit.variance, (residual_of { left, right }))
  local standard_error = math.sqrt(variance * (end_variance(left) + end_variance(right)))
  return math.abs(change) > math.max(fit.least, bar(tries, fit.degrees) * standard_error)
end

---Its levels are logarithms until `trend.of` returns.
---@return HistoryShift
local function shift(kind, first, last, before, after)
  return {
    kind = kind,
    first = first,
    last = last,
    earliest = first,
    latest = last,
    before_s = before,
    after_s = after,
  }
end

---Adds the creep of a stretch without steps: a slope, or jumps that are each too small to count.
---@param shifts HistoryShift[]
---@param fit HistoryFit
local function add_creep(shifts, fit, from, to)
  local left, right = fit.pieces[from], fit.pieces[to]
  local before, after = levels.at(left, left.first), levels.at(right, right.last)
  local first = left.slope == 0 and left.last or left.first
  local last = right.slope == 0 and right.first or right.last
  -- A lone piece has one slope to test. Other pieces were picked from many, so need a higher bar.
  local tries = #fit.pieces == 1 and 1 or fit.count
  if stands_out(fit, after - before, left, right, tries) then
    shifts[#shifts + 1] = shift("creep", first, last, before, after)
  end
end

---@param fit HistoryFit
---@return HistoryShift[]
local function shifts_of(fit)
  local shifts, pieces, from = {}, fit.pieces, 1
  for i = 2, #pieces do
    local left, right = pieces[i - 1], pieces[i]
    local before, after = levels.at(left, left.last + 0.5), levels.at(right, left.last + 0.5)
    if stands_out(fit, after - before, left, right, fit.count - 2 * levels.SHORTEST + 1) then
      add_creep(shifts, fit, from, i - 1)
      local step = shift("step", left.last, right.first, before, after)
      step.earliest, step.latest = right.earliest - 1, right.latest
      shifts[#shifts + 1] = step
      from = i
    end
  end
  add_creep(shifts, fit, from, #pieces)
  return shifts
end

---The last runs, if they stand apart but are too few to be a step.
---@param fit HistoryFit
---@param values number[] as they were measured
---@param tamed number[]
---@return HistoryShift?
local function latest_of(fit, values, tamed)
  local last, first = #values, #values
  local level = levels.at(fit.pieces[#fit.pieces], last)
  local limit = math.max(fit.least, bar(levels.SHORTEST, fit.degrees) * math.sqrt(fit.variance))
  local sign = values[last] > level and 1 or -1
  while first > 1 and values[first] ~= tamed[first] and sign * (values[first] - level) > limit do
    first = first - 1
  end
  return first < last and shift("latest", first, first + 1, level, values[last]) or nil
end

---@param times number[] in order of date
---@param threshold number the least change that counts, as a fraction
---@return { shifts: HistoryShift[], fit: HistoryStretch[] }
function trend.of(times, threshold)
  if #times <= levels.SHORTEST then return { shifts = {}, fit = {} } end
  local values, origin = {}, math.log(times[1])
  for i, seconds in ipairs(times) do
    values[i] = math.log(seconds) - origin
  end
  local tamed, deviation = outliers.remove(values, LEAST_NOISE, FALSE_ALARM / 10)
  local pieces = levels.of(tamed, deviation)
  local fit = { pieces = pieces, count = #times, least = math.log(1 + threshold) }
  fit.variance, fit.degrees = residual_of(pieces)
  local found = { shifts = shifts_of(fit), fit = {} }
  found.shifts[#found.shifts + 1] = latest_of(fit, values, tamed)
  for _, each in ipairs(found.shifts) do
    each.before_s, each.after_s = math.exp(origin + each.before_s), math.exp(origin + each.after_s)
  end
  for i, piece in ipairs(pieces) do
    found.fit[i] = {
      first = piece.first,
      last = piece.last,
      first_s = math.exp(origin + levels.at(piece, piece.first)),
      last_s = math.exp(origin + levels.at(piece, piece.last)),
    }
  end
  return found
end

return trend
