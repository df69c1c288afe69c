-- What differs between two measurements besides the code, in sentences.
local cards = require "results.cards"
local software = require "results.software"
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

local WORK = { "per", "bytes", "flops", "items" }
local SAME_FILES = "Both sides read the same bytes, so this case is compared with itself."
local ALL_SAME_FILES = "NOTHING DIFFERS: in every case both sides read the same bytes, so the "
  .. "kernels are compared with themselves. Check the --kernels folders and the files' names."
local MOST_FILES = 10

---How one case was timed differently, or with other software.
---@param pair TimedPair
---@return string[]
local function timing_of(pair)
  local base, new, found = pair.base, pair.new, {}
  for _, setting in ipairs(SETTINGS) do
    found[#found + 1] = sentence(setting[2], base[setting[1]], new[setting[1]])
  end
  local before, after = base.time.gated, new.time.gated
  if base.clock == new.clock and before ~= nil and after ~= nil then
    found[#found + 1] =
      sentence("timing method", before and "gated" or "ungated", after and "gated" or "ungated")
  end
  for _, change in ipairs(software.changes(base, new)) do
    found[#found + 1] = sentence(change.what, change.before, change.after)
  end
  return found
end

---@param value Scalar?
---@return string
local function declared(value)
  if value == nil then return "not given" end
  return units.exact(math.type(value) and math.tointeger(value) or value)
end

---How one case was timed differently, or declares another noise or use of the bus.
---@param pair TimedPair
---@return string[]
function differences.of_case(pair)
  local base, new, found = pair.base, pair.new, timing_of(pair)
  for _, key in ipairs(WORK) do
    local default = key == "per" and 1 or nil
    local before, after = (base.work or NONE)[key] or default, (new.work or NONE)[key] or default
    if before ~= after then
      found[#found + 1] = sentence("script's " .. key, declared(before), declared(after))
    end
  end
  if (new.noise or 0) > (base.noise or 0) then
    found[#found + 1] = "The new side declares more noise than the base. Only the base's counts."
  end
  if new.crosses_bus and not pair.crosses_bus then
    found[#found + 1] = "Only the new side crosses to host memory. It has the base's allowance."
  end
  if new.same_files and base.variant ~= new.variant then found[#found + 1] = SAME_FILES end
  return found
end

---What the two sides of an A/B run were given.
---@param results Results
---@param timed TimedPair[]
---@param add fun(line: string?)
local function compare_files(results, timed, add)
  local all_same = #timed > 0
  for _, pair in ipairs(timed) do
    all_same = all_same and pair.new.same_files == true
  end
  add(all_same and ALL_SAME_FILES or nil)
  local lines = {}
  for _, file in ipairs(results.side_files or NONE) do
    if all_same or file.lacking or not file.same then
      local lack = file.lacking and (", as %s has none"):format(file.lacking) or ""
      local line = ("%s: %s, then %s%s"):format(file.name, file.base, file.new, lack)
      line = line .. (file.same and "; the same bytes." or ".")
      table.insert(lines, file.lacking and 1 or #lines + 1, line)
    end
  end
  for i = 1, math.min(#lines, MOST_FILES) do
    add(lines[i])
  end
  if #lines > MOST_FILES then
    add(("And %s, under side_files in the JSON."):format(units.count(#lines - MOST_FILES, "file")))
  end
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
  if base == new then compare_files(new, timed, add) end
  for _, pair in ipairs(timed) do
    local before, after = cards.of(base, pair.base), cards.of(new, pair.new)
    if before and after and compared[before] ~= after then
      compared[before] = after
      compare_devices(before, after, add)
    end
    for _, line in ipairs(timing_of(pair)) do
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
