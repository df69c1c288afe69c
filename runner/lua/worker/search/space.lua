-- The cases of one problem, which may be far too many to list: it draws some at random, and finds
-- those near a given one. It hands out each case once, and only those that `where` admits.
local axes = require "worker.script.axes"
local copy = require "common.copy"
local features = require "worker.search.features"
local sorted_keys = require("common.text").sorted_keys

local space = {}

---@class Candidate
---@field params Params
---@field features string
---@field seconds? number|false once it has been tried; false if it did not work
---@field is_taken? boolean it has been proposed
---@field is_explored? boolean its neighbours have been found

---@class Space
---@field product Product
---@field admits fun(params: Params): any
---@field combinations number
---@field dimensions Dimension[] the parameters that vary
---@field owners table<string, Axis>
---@field members table<Axis, string[]> the parameters that an axis sets
---@field sizes table<Axis|Product, integer>
---@field seen table<string, Candidate> by features
---@field tour? { at: integer, stride: integer, left: integer } visits each combination once
local Space = {}
Space.__index = Space

---A parameter with more values has its two adjacent ones as neighbours, and this many others.
local MOST_CHANGES = 16
local LONGEST_TOUR = 2 ^ 53

local function gcd(a, b)
  return b == 0 and a or gcd(b, a % b)
end

---A stride that shares no factor with the count visits every index.
---@param count integer
local function new_tour(count)
  local stride
  repeat
    stride = math.random(count)
  until gcd(count, stride) == 1
  return { at = math.random(count) - 1, stride = stride, left = count }
end

---@param product Product
---@param admits fun(params: Params): any
---@return Space
function space.new(product, admits)
  local self = { product = product, admits = admits, combinations = axes.count(product) }
  self.dimensions, self.owners, self.members, self.sizes, self.seen = {}, {}, {}, {}, {}
  for _, axis in ipairs(product) do
    local sets = axes.parameters { axis }
    self.members[axis] = sorted_keys(sets)
    for _, name in ipairs(self.members[axis]) do
      self.owners[name] = axis
      if next(sets[name], (next(sets[name]))) ~= nil or #axis.values > 1 then
        table.insert(self.dimensions, features.dimension(name, sets[name]))
      end
    end
  end
  local count = self.combinations
  self.tour = count >= 1 and count <= LONGEST_TOUR and new_tour(math.floor(count)) or nil
  return setmetatable(self, Space)
end

---Every value of an axis is as likely as another, so a linked value with few cases is not lost.
---@param product Product
---@param params Params
local function fill_at_random(product, params)
  for _, axis in ipairs(product) do
    local value = axis.values[math.random(#axis.values)]
    if type(value) == "table" then
      fill_at_random(value, params)
    else
      params[axis.name] = value
    end
  end
  return params
end

---@param node Axis|Product
---@return integer
function Space:size(node)
  self.sizes[node] = self.sizes[node] or math.floor(axes.count(node.values and { node } or node))
  return self.sizes[node]
end

---@param product Product
---@param index integer from 0
---@param params Params
function Space:fill_from_index(product, index, params)
  for _, axis in ipairs(product) do
    local size = self:size(axis)
    local own, place = index % size, 1
    index = index // size
    if size == #axis.values then
      place, own = own + 1, 0
    end
    while own > 0 do
      local value = axis.values[place]
      local span = type(value) == "table" and self:size(value) or 1
      if own < span then break end
      place, own = place + 1, own - span
    end
    local value = axis.values[place]
    if type(value) == "table" then
      self:fill_from_index(value, own, params)
    else
      params[axis.name] = value
    end
  end
  return params
end

---Picks the value of one axis that matches most of the wanted parameters, above all `needed`.
---@param axis Axis
---@param wish Params
---@param needed Params
---@return Params
---@return number merit
local function closest(axis, wish, needed)
  local best, most = {}, -math.huge
  local first = math.random(#axis.values)
  for i = first, first + #axis.values - 1 do
    local value, setting, merit = axis.values[i % #axis.values + 1], nil, 0
    if type(value) == "table" then
      setting = {}
      for _, inner in ipairs(value) do
        local part, gain = closest(inner, wish, needed)
        merit = merit + gain
        for name, own in pairs(part) do
          setting[name] = own
        end
      end
    elseif value == wish[axis.name] then
      merit = needed[axis.name] ~= nil and 1e3 or 1
    else
      merit = -1e-3
    end
    if merit > most then
      best, most = setting or { [axis.name] = value }, merit
    end
  end
  return best, most
end

---@param params Params is changed
---@param name string
---@param value Scalar
function Space:change(params, name, value)
  local axis = self.owners[name]
  params[name] = value
  if #self.members[axis] == 1 then return params end
  local setting = closest(axis, params, { [name] = value })
  for _, member in ipairs(self.members[axis]) do
    params[member] = setting[member]
  end
  return params
end

---@param params Params
---@param found Candidate[] receives it, if it is new and admitted
---@return Candidate? candidate new or not
function Space:offer(params, found)
  local code = features.of(self.dimensions, params)
  if not self.seen[code] and self.admits(params) then
    self.seen[code] = { params = params, features = code }
    found[#found + 1] = self.seen[code]
  end
  return self.seen[code]
end

---A case that has as much of `wish` as the axes allow, and random values for the rest.
---@param wish Params
---@param is_strict? boolean none unless it has all of `wish`
---@return Candidate?
function Space:nearest(wish, is_strict)
  local params = {}
  for _, axis in ipairs(self.product) do
    for name, value in pairs((closest(axis, wish, is_strict and wish or {}))) do
      params[name] = value
    end
  end
  for name, value in pairs(is_strict and wish or {}) do
    if params[name] ~= value then return nil end
  end
  return self:offer(params, {})
end

---@param wanted integer
---@param attempts integer
---@return Candidate[]
function Space:draw(wanted, attempts)
  local found, tour = {}, self.tour
  for attempt = 1, self.combinations > 0 and attempts or 0 do
    if #found >= wanted or self:is_drawn() then break end
    if tour and (attempt > wanted or attempt % 2 == 0) then
      tour.at = (tour.at + tour.stride) % self:size(self.product)
      tour.left = tour.left - 1
      self:offer(self:fill_from_index(self.product, tour.at, {}), found)
    else
      self:offer(fill_at_random(self.product, {}), found)
    end
  end
  return found
end

---@return boolean whether every case has been handed out
function Space:is_drawn()
  return self.combinations == 0 or self.tour ~= nil and self.tour.left == 0
end

---@param dimension Dimension
---@param present Scalar?
---@return Scalar[]
local function changes_of(dimension, present)
  local values = dimension.values
  if #values <= MOST_CHANGES then return values end
  local place, some = dimension.places[present] or 1, {}
  some[1], some[2] = values[math.max(place - 1, 1)], values[math.min(place + 1, #values)]
  for i = 1, MOST_CHANGES do
    -- The distance to the new value is log-uniform, so both near and far values are tried.
    local step = math.floor((#values) ^ math.random()) * (i % 2 * 2 - 1)
    some[#some + 1] = values[place + step]
  end
  return some
end

---Cases that differ in one parameter or, where that alone is not admitted, in a second too.
---@param candidate Candidate
---@return Candidate[]
function Space:neighbours(candidate)
  local found, dimensions = {}, self.dimensions
  for _, dimension in ipairs(dimensions) do
    local present = candidate.params[dimension.name]
    for _, value in ipairs(changes_of(dimension, present)) do
      local params = value ~= present
        and self:change(copy(candidate.params), dimension.name, value)
      if params and not self:offer(params, found) then
        local other = dimensions[math.random(#dimensions)]
        self:offer(self:change(params, other.name, other.values[math.random(#other.values)]), found)
      end
    end
  end
  return found
end

return space
