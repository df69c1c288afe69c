-- Cuts a noisy series into pieces that are each flat or a straight line, as few as explain it.
local levels = {}

---A least-squares fit to the values from `first` to `last`.
---@class HistoryPiece
---@field first integer
---@field last integer
---@field mean number
---@field slope number for each place; 0 for a flat piece
---@field squares number the sum of the squared residuals
---@field earliest integer the least that `first` could be
---@field latest integer the most

---Running sums, from which any stretch is fitted in constant time, and the squared residuals that
---a cut or a slope must remove to be worth having.
---@class HistoryFitter
---@field sums number[]
---@field moments number[]
---@field squares number[]
---@field price number
local Fitter = {}
Fitter.__index = Fitter

---The shortest piece. Two unusual runs in a row may still be chance.
levels.SHORTEST = 3

---In standard deviations. A cut or a slope is only a proposal, which the caller then tests.
local BAR = 3.5

---In variances: the bound on the likelihood ratio that holds a change point 95% of the time.
local LEEWAY = -2 * math.log(1 - math.sqrt(0.95))

---The sum of the squared distances of `count` places from their middle.
---@param count integer
---@return number
function levels.leverage(count)
  return count * (count * count - 1.0) / 12
end

---@return number cost the squared residuals, and the price of a slope that is worth it
---@return number mean
---@return number slope
function Fitter:fit(first, last)
  local count = last - first + 1
  local sum = self.sums[last] - self.sums[first - 1]
  local flat = self.squares[last] - self.squares[first - 1] - sum * sum / count
  local moment = self.moments[last] - self.moments[first - 1] - sum * (first + last) / 2
  local slope = count >= 2 * levels.SHORTEST and moment / levels.leverage(count) or 0
  local gain = slope * moment - self.price
  if gain <= 0 then return flat, sum / count, 0 end
  return flat - gain, sum / count, slope
end

---Trying every set of cuts would be quadratic in the runs. These are the places where the means of
---two windows differ most, for each size of window, if a cut there could be near its price.
---@param count integer
---@return integer[] ends of pieces, in order, from 0 to `count`
function Fitter:candidates(count)
  local sums, is_end, width = self.sums, { [count] = true }, levels.SHORTEST
  local last = count - levels.SHORTEST
  while width <= count do
    for start = levels.SHORTEST, last, width do
      local best, highest = nil, self.price / 3
      for at = start, math.min(start + width - 1, last) do
        local before = at < width and at or width
        local after = count - at < width and count - at or width
        local gap = (sums[at + after] - sums[at]) / after - (sums[at] - sums[at - before]) / before
        local gain = gap * gap * before * after / (before + after)
        if gain > highest then
          best, highest = at, gain
        end
      end
      if best then is_end[best] = true end
    end
    width = 2 * width
  end
  local ends = { 0 }
  for at = 1, count do
    if is_end[at] then ends[#ends + 1] = at end
  end
  return ends
end

---The cheapest choice among the candidates, by dynamic programming.
---@param candidates integer[]
---@return integer[] ends
function Fitter:choose(candidates)
  local costs, previous = { 0 }, {}
  for k = 2, #candidates do
    costs[k] = math.huge
    for i = 1, k - 1 do
      local is_long_enough = i == 1 or candidates[k] - candidates[i] >= levels.SHORTEST
      if is_long_enough and costs[i] + self.price < costs[k] then
        local cost = costs[i] + self.price + self:fit(candidates[i] + 1, candidates[k])
        if cost < costs[k] then
          costs[k], previous[k] = cost, i
        end
      end
    end
  end
  local ends, k = {}, #candidates
  while k do
    table.insert(ends, 1, candidates[k])
    k = previous[k]
  end
  return ends
end

---Moves each cut to its best place between its neighbours.
---@param ends integer[]
function Fitter:refine(ends)
  for i = 2, #ends - 1 do
    local first, last, lowest = ends[i - 1] + 1, ends[i + 1], math.huge
    for at = first + levels.SHORTEST - 1, last - levels.SHORTEST do
      local cost = self:fit(first, at) + self:fit(at + 1, last)
      if cost < lowest then
        ends[i], lowest = at, cost
      end
    end
  end
end

---The first and last place at which the cut after `ends[i]` would fit almost as well.
---@param ends integer[]
---@param i integer
---@param allowance number in squared residuals
---@return integer
---@return integer
function Fitter:leeway(ends, i, allowance)
  local first, last = ends[i - 1] + 1, ends[i + 1]
  local function cost(at) return self:fit(first, at) + self:fit(at + 1, last) end
  local limit, low, high = cost(ends[i]) + allowance, ends[i], ends[i]
  for at = first, last - 1 do
    if cost(at) < limit then
      low, high = math.min(low, at), math.max(high, at)
    end
  end
  return low, high
end

---@param values number[] near 0, so that their sums lose no digits
---@param deviation number of their noise
---@return HistoryPiece[]
function levels.of(values, deviation)
  local price = (BAR * deviation) ^ 2
  local sums, moments, squares = { [0] = 0 }, { [0] = 0 }, { [0] = 0 }
  for i, value in ipairs(values) do
    sums[i] = sums[i - 1] + value
    moments[i] = moments[i - 1] + i * value
    squares[i] = squares[i - 1] + value * value
  end
  local fitter = setmetatable({ sums = sums, moments = moments, squares = squares }, Fitter)
  fitter.price = price
  local ends = fitter:choose(fitter:candidates(#values))
  fitter:refine(ends)
  ends = fitter:choose(ends)
  local pieces = {}
  for i = 2, #ends do
    local piece = { first = ends[i - 1] + 1, last = ends[i], earliest = 1, latest = 1 }
    if i > 2 then
      local low, high = fitter:leeway(ends, i - 1, LEEWAY * deviation ^ 2)
      piece.earliest, piece.latest = low + 1, high + 1
    end
    piece.squares, piece.mean, piece.slope = fitter:fit(piece.first, piece.last)
    piece.squares = math.max(piece.squares - (piece.slope ~= 0 and price or 0), 0)
    pieces[i - 1] = piece
  end
  return pieces
end

---@param piece HistoryPiece
---@param place number
---@return number
function levels.at(piece, place)
  return piece.mean + piece.slope * (place - (piece.first + piece.last) / 2)
end

return levels
