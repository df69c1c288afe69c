-- What differs between two measurements besides the code, in sentences.
local cards = require "results.cards"
local units = require "common.units"

local differences = {}

local NONE = {}
local DEVICE_FACTS = { { "driver", "driver" }, { "toolkit", "CUDA toolkit" } }
local SETTINGS = { { "clock", "clock" }, { "cache", "cache mode" } }
---Boost clocks wander by a step or two from run to run.
local CLOCK_RATE_TOLERANCE = 0.03

local function sentence(what, before, after)
  if before == nil or after == nil or before == after then return nil end
  return ("The %s differs: %s, then %s."):format(what, before, after)
end

---How one case was timed differently.
---@param pair TimedPair
---@return string[]? nil where nothing was
function differences.of_case(pair)
  local base, new, found = pair.base, pair.new, {}
  if base.clock == new.clock and base.cache == new.cache and base.time.gated == new.time.gated then
    return nil
  end
  for _, setting in ipairs(SETTINGS) do
    found[#found + 1] = sentence(setting[2], base[setting[1]], new[setting[1]])
  end
  local before, after = base.time.gated, new.time.gated
  if base.clock == new.clock and before ~= nil and after ~= nil then
    found[#found + 1] =
      sentence("timing method", before and "gated" or "ungated", after and "gated" or "ungated")
  end
  return found[1] and found
end

local function compare_devices(before, after, add)
  if before.name ~= after.name then
    add(sentence("card", cards.name(before), cards.name(after)))
  elseif before.uuid and after.uuid and before.uuid ~= after.uuid then
    add(
      ("The card differs: two cards of one model, %s, can be some percent apart."):format(
        before.name
      )
    )
  end
  for _, fact in ipairs(DEVICE_FACTS) do
    add(sentence(fact[2], before[fact[1]], after[fact[1]]))
  end
end

local function compare_clock_rates(timed, add)
  local before, after, count = 0, 0, 0
  for _, pair in ipairs(timed) do
    local base = (pair.base.telemetry or NONE).sm_clock_hz
    local new = (pair.new.telemetry or NONE).sm_clock_hz
    if base and new then
      before, after, count = before + base, after + new, count + 1
    end
  end
  if math.abs(after - before) > CLOCK_RATE_TOLERANCE * before then
    local function megahertz(sum)
      return ("%.0f MHz"):format(sum / count / 1e6)
    end
    add(sentence("mean SM clock", megahertz(before), megahertz(after)))
  end
end

---@param base Results
---@param new Results
---@param timed TimedPair[]
---@return string[]
function differences.of_runs(base, new, timed)
  local found, counts, compared = {}, {}, {}
  local function add(line)
    if line and not counts[line] then
      found[#found + 1], counts[line] = line, 0
    end
  end
  for _, pair in ipairs(timed) do
    local before, after = cards.of(base, pair.base), cards.of(new, pair.new)
    if before and after and compared[before] ~= after then
      compared[before] = after
      compare_devices(before, after, add)
    end
    for _, line in ipairs(pair.differences or NONE) do
      add(line)
      counts[line] = counts[line] + 1
    end
  end
  for i, line in ipairs(found) do
    if counts[line] > 0 then
      found[i] = ("%s (%s)."):format(line:sub(1, -2), units.count(counts[line], "case"))
    end
  end
  compare_clock_rates(timed, add)
  add(sentence("CPU", (base.machine or NONE).cpu, (new.machine or NONE).cpu))
  add(base.complete == false and base ~= new and "The base run is incomplete." or nil)
  add(new.complete == false and "The new run is incomplete." or nil)
  return found
end

return differences
