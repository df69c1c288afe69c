-- The metrics that CUPTI has for a chip, and whether a name is one of them.
local keys = require "gpubench.keys"
local profiler = require "gpubench.profiler"
local text = require "common.text"

local catalog = {}

---Each metric's kind, by its name without a suffix such as ".sum".
---@alias Metrics table<string, MetricKind>

local KINDS = { "counter", "ratio", "throughput" }
local USUAL_ENDINGS =
  { counter = ".sum", ratio = ".ratio", throughput = ".avg.pct_of_peak_sustained_elapsed" }
local MOST_SUGGESTIONS = 3

---@param chip string
---@return Metrics?
---@return string? problem
function catalog.open(chip)
  local opened, problem = profiler.open(chip)
  if not opened then return nil, problem end
  local metrics = {}
  for _, kind in ipairs(KINDS) do
    for _, name in ipairs(profiler.metrics(kind) or {}) do
      -- The others are for sampling, and cannot be read for a range.
      if not name:find(".", 1, true) then metrics[name] = kind end
    end
  end
  return metrics
end

---@param metrics Metrics of the chip that was opened last
---@param base string
---@return string[] names with each possible suffix
local function names_of(metrics, base)
  local names = {}
  for i, ending in ipairs(metrics[base] and profiler.endings(metrics[base], base) or {}) do
    names[i] = base .. ending
  end
  return names
end

---@param metrics Metrics of the chip that was opened last
---@param name string
---@return boolean
function catalog.has(metrics, name)
  for _, known in ipairs(names_of(metrics, name:match "^[^.]*")) do
    if known == name then return true end
  end
  return false
end

---@param name string
---@param candidates string[]
---@return string[]
local function closest(name, candidates)
  local distances = {}
  for _, candidate in ipairs(candidates) do
    distances[candidate] = keys.distance(name, candidate)
  end
  table.sort(candidates, function(a, b)
    if distances[a] ~= distances[b] then return distances[a] < distances[b] end
    return a < b
  end)
  return table.move(candidates, 1, MOST_SUGGESTIONS, 1, {})
end

---@param metrics Metrics of the chip that was opened last
---@param name string
---@return string[] names that it has
function catalog.nearest(metrics, name)
  local base, ending = name:match "^([^.]*)(.*)"
  local function completed(other)
    return closest(
      other .. (ending ~= "" and ending or USUAL_ENDINGS[metrics[other]]),
      names_of(metrics, other)
    )
  end
  if metrics[base] then return completed(base) end
  local names = {}
  for _, other in ipairs(closest(base, text.sorted_keys(metrics))) do
    names[#names + 1] = completed(other)[1]
  end
  return names
end

---@param device integer
---@return CounterSurvey
function catalog.list(device)
  local chip, problem = profiler.chip_of(device)
  local metrics
  if chip then
    metrics, problem = catalog.open(chip)
  end
  if not metrics then return { problem = problem } end
  local list = {}
  for i, base in ipairs(text.sorted_keys(metrics)) do
    list[i] =
      { name = base .. USUAL_ENDINGS[metrics[base]], description = profiler.describe(base) or "" }
  end
  return { chip = chip, metrics = list }
end

---If the card's chip cannot be found out, a name is accepted if any chip has it.
---@param device integer
---@param names string[]
---@return CounterSurvey
function catalog.vet(device, names)
  local chip = profiler.chip_of(device)
  local unknown, richest, most = names, nil, 0
  for _, candidate in ipairs(chip and { chip } or profiler.chips() or {}) do
    local metrics, still = catalog.open(candidate) or {}, {}
    for _, name in ipairs(unknown) do
      still[#still + 1] = not catalog.has(metrics, name) and name or nil
    end
    unknown = still
    if not unknown[1] then return {} end
    local count = #text.sorted_keys(metrics)
    if count > most then
      richest, most = candidate, count
    end
  end
  local metrics = richest and catalog.open(richest)
  if not metrics then return {} end
  return { chip = chip, unknown = unknown[1], nearest = catalog.nearest(metrics, unknown[1]) }
end

return catalog
