-- Merges result files, such as the shards of one run, into one record that lacks nothing of theirs.
local json = require "gpubench.json"
local key_of = require("results").key
local order = require "results.order"
local units = require "common.units"

---@class Source
---@field path string
---@field results Results

---@class Merge
---@field merged Results
---@field notes string[]
---@field places table<string, integer> of the cases, by key
---@field origins string[] the path that each case came from
---@field models table<integer, table<string, string>> by index and back end, the device's name
---@field replaced integer

local MOST_NAMED = 10

local function fits(models, devices)
  for _, device in ipairs(devices) do
    if (models and models[device.backend] or device.name) ~= device.name then return false end
  end
  return true
end

---Cards of one model share an index, as on the nodes of a cluster. Another model that had the same
---index moves to the first one that is free or its own.
---@param state Merge
---@return table<integer, integer> new indexes by old
local function add_devices(state, source)
  local cards, indexes, moved, taken = {}, {}, {}, {}
  for _, device in ipairs(source.results.devices) do
    if not cards[device.index] then indexes[#indexes + 1] = device.index end
    cards[device.index] = cards[device.index] or {}
    table.insert(cards[device.index], device)
  end
  for _, old in ipairs(indexes) do
    local index = old
    while taken[index] or not fits(state.models[index], cards[old]) do
      index = index + 1
    end
    moved[old], taken[index], state.models[index] = index, true, state.models[index] or {}
    for _, device in ipairs(cards[old]) do
      device.index = index
      if not state.models[index][device.backend] then table.insert(state.merged.devices, device) end
      state.models[index][device.backend] = device.name
    end
    if index ~= old then
      local note = "%s: device %d, %s, is device %d here"
      table.insert(state.notes, note:format(source.path, old, cards[old][1].name, index))
    end
  end
  return moved
end

---A later record replaces an earlier one, as when failures were run again, unless it says less.
local function replaces(later, earlier)
  return later.status ~= "skipped" and not (later.status == "ok" and earlier.time)
end

---Of two times, neither has the better claim.
local function conflict(later, earlier)
  return later.time and earlier.time and later.time.estimate_s ~= earlier.time.estimate_s
end

---@param state Merge
---@return string? problem
local function add_cases(state, source, moved)
  local cases = state.merged.cases
  for _, case in ipairs(source.results.cases) do
    case.device = moved[case.device] or case.device
    local key = key_of(case)
    local place = state.places[key] or #cases + 1
    local earlier = cases[place]
    if earlier and conflict(case, earlier) then
      local problem = "%s and %s both have a time for %s; to set two runs side by side, use compare"
      return problem:format(state.origins[place], source.path, case.id)
    end
    if not earlier or replaces(case, earlier) then
      if earlier and earlier.status ~= case.status then state.replaced = state.replaced + 1 end
      cases[place], state.places[key], state.origins[place] = case, place, source.path
    end
  end
end

---@param state Merge
local function add_scripts(state, sources)
  local versions = {}
  for _, source in ipairs(sources) do
    for _, script in ipairs(source.results.scripts) do
      local known, text = versions[script.name] or {}, script.source or ""
      if not known[text] then
        if next(known) then
          table.insert(state.notes, source.path .. " has another version of " .. script.name)
        end
        table.insert(state.merged.scripts, script)
        versions[script.name], known[text] = known, true
      end
    end
  end
end

---The runs behind the files, each once, even if a file was itself merged.
local function parts_of(sources)
  local parts, seen = {}, {}
  for _, source in ipairs(sources) do
    local run = source.results
    for _, part in ipairs(run.parts or { run }) do
      part = {
        complete = part.complete,
        machine = part.machine,
        devices = part.devices,
        options = part.options,
      }
      local text = json.encode(part)
      -- A copy, because the devices may yet be given other indexes.
      parts[#parts + 1], seen[text] = not seen[text] and json.decode(text) or nil, true
    end
  end
  return parts
end

---The members that are the same in `field` of every part.
local function common(parts, field)
  local shared = {}
  for key, value in pairs(parts[1][field]) do
    shared[key] = value
    for _, part in ipairs(parts) do
      if json.encode(part[field][key]) ~= json.encode(value) then shared[key] = nil end
    end
  end
  return shared
end

---@return string[] names the first few
---@return integer count
local function missing_shards(parts)
  local found, totals, names, count = {}, {}, {}, 0
  for _, part in ipairs(parts) do
    local shard = tostring(part.options.shard)
    local total = math.tointeger(tonumber(shard:match "^%d+/(%d+)$"))
    if total and not found[shard] then
      if not found[total] then totals[#totals + 1] = total end
      found[shard], found[total] = true, (found[total] or 0) + 1
    end
  end
  for _, total in ipairs(totals) do
    count = count + total - found[total]
    for index = 0, total - 1 do
      if #names == MOST_NAMED then break end
      if not found[index .. "/" .. total] then names[#names + 1] = index .. "/" .. total end
    end
  end
  return names, count
end

---@param state Merge
local function check_completeness(state, sources)
  for _, source in ipairs(sources) do
    for _, part in ipairs(source.results.parts or { source.results }) do
      if part.complete == false then
        state.merged.complete = false
        table.insert(state.notes, source.path .. " is from a run that did not finish")
        break
      end
    end
  end
  local names, count = missing_shards(state.merged.parts)
  if count > 0 then
    state.merged.complete = false
    table.insert(
      state.notes,
      ("%s missing: %s%s"):format(
        units.count(count, "shard"),
        table.concat(names, ", "),
        count > #names and ", ..." or ""
      )
    )
  end
end

---The sources' records become the result's, and may be changed.
---@param sources Source[]
---@return Results? merged
---@return string[] notes for the user; without a record, the problem
return function(sources)
  if #sources == 1 then return sources[1].results, {} end
  local first, parts = sources[1].results, parts_of(sources)
  local merged = {
    format = first.format,
    version = first.version,
    complete = true,
    parts = parts,
    machine = common(parts, "machine"),
    options = common(parts, "options"),
    devices = json.array(),
    scripts = json.array(),
    cases = json.array(),
  }
  ---@type Merge
  local state =
    { merged = merged, notes = {}, places = {}, origins = {}, models = {}, replaced = 0 }
  check_completeness(state, sources)
  add_scripts(state, sources)
  for _, source in ipairs(sources) do
    local problem = add_cases(state, source, add_devices(state, source))
    if problem then return nil, { problem } end
  end
  if state.replaced > 0 then
    local note = "a later file changed the status of " .. units.count(state.replaced, "case")
    table.insert(state.notes, note)
  end
  order(merged)
  return merged, state.notes
end
