-- Whether the shards among some runs add up to all that was planned.
local json = require "gpubench.json"
local units = require "common.units"

local shards = {}

local MOST_NAMED = 10

---What decides which cases a shard has, and what is measured of them.
local CHOICES = { "axis", "filter", "seed", "once" }

---@param run Results
---@return string names of its scripts
function shards.names(run)
  local names = {}
  for i, script in ipairs(run.scripts) do
    names[i] = script.name
  end
  table.sort(names)
  return table.concat(names, " ")
end

---Shards that were cut from one list.
---@class ShardSet
---@field total integer
---@field first ResultPart
---@field plan? string
---@field found table<integer, true>
---@field count integer

---@param set ShardSet
---@param part ResultPart
---@return string? what tells their plans apart
local function difference(set, part)
  local first = set.first
  for _, name in ipairs(CHOICES) do
    local differs = json.encode(first.options[name]) ~= json.encode(part.options[name])
    if differs then return "--" .. name end
  end
  local function is_a_b(run)
    return type(run.options.kernels) == "table" and #run.options.kernels == 2
  end
  if is_a_b(first) ~= is_a_b(part) then return "--kernels" end
  -- The first release recorded no digest of the plan.
  if first.names ~= part.names or set.plan and part.plan and set.plan ~= part.plan then
    return "the scripts or their cases"
  end
end

---@param parts ResultPart[]
---@return ShardSet[]
---@return string? conflict what first told two shards of one count apart
local function sets_of(parts)
  local sets, conflict = {}, nil
  for _, part in ipairs(parts) do
    local index, total = tostring(part.options.shard):match "^(%d+)/(%d+)$"
    index, total = math.tointeger(tonumber(index)), math.tointeger(tonumber(total))
    if index and total and index < total then
      local own
      for _, set in ipairs(sets) do
        local differs = set.total == total and difference(set, part)
        if set.total == total and not differs then own = set end
        conflict = conflict or differs or nil
      end
      if not own then
        own = { total = total, first = part, found = {}, count = 0 }
        sets[#sets + 1] = own
      end
      if not own.found[index] then own.count = own.count + 1 end
      own.found[index], own.plan = true, own.plan or part.plan
    end
  end
  return sets, conflict
end

---@param parts ResultPart[]
---@return string[] gaps in sentences; none when every shard of every plan is there
function shards.gaps(parts)
  local sets, conflict = sets_of(parts)
  local names, count = {}, 0
  for _, set in ipairs(sets) do
    count = count + set.total - set.count
    for index = 0, set.total - 1 do
      if #names == MOST_NAMED then break end
      if not set.found[index] then names[#names + 1] = index .. "/" .. set.total end
    end
  end
  if count == 0 then return {} end
  local listed = table.concat(names, ", ") .. (count > #names and ", ..." or "")
  local missing = ("%s missing: %s"):format(units.count(count, "shard"), listed)
  if not conflict then return { missing } end
  return { "these shards are from different plans, which differ in " .. conflict, missing }
end

return shards
