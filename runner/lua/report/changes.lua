-- The content of a comparison's report, which each format then lays out.
local VERDICTS = require("compare").VERDICTS
local add_column = require("report.columns").add
local cards = require "results.cards"
local outline = require "report.outline"
local text = require "common.text"
local units = require "common.units"

local changes = {}

---@class Changes
---@field rows ComparedCase[] all but those that neither run could time
---@field columns Column[]
---@field footnotes string[]

local NONE = {}

local function ratio(value)
  return (value >= 0.1 and value < 10 and "%.3f" or "%.4g"):format(value)
end

local function add_time(list, rows, side)
  add_column(list, rows, { title = side, role = side }, function(row)
    local seconds, status = row[side .. "_s"], row[side .. "_status"]
    return seconds and units.time(seconds) or status, seconds
  end)
end

---Numbers each distinct message and note, in the order of the rows.
local function add_marks(list, rows)
  local footnotes, numbers = {}, {}
  local function number_of(note)
    if not numbers[note] then
      footnotes[#footnotes + 1] = note
      numbers[note] = #footnotes
    end
    return numbers[note]
  end
  add_column(list, rows, { title = "", role = "notes", right = false }, function(row)
    if not (row.message or row.notes or row.changed_with) then return nil end
    local marks = { row.message and number_of(row.message) }
    marks[#marks + 1] = row.changed_with and number_of(row.changed_with)
    for _, note in ipairs(row.notes or NONE) do
      marks[#marks + 1] = number_of(note)
    end
    table.sort(marks)
    return "[" .. table.concat(marks, ",") .. "]"
  end)
  return footnotes
end

---@return Changes
local function describe(comparison)
  local rows, list, several_devices = {}, {}, false
  for _, row in ipairs(comparison.cases) do
    local has_news = row.new_status ~= row.base_status or row.new_s or row.notes
    if row.verdict ~= "untimed" or has_news then rows[#rows + 1] = row end
    several_devices = several_devices or (row.device or 0) ~= (comparison.cases[1].device or 0)
  end
  add_column(list, rows, { title = "case", key = true, right = false }, function(row)
    return text.line(outline.case_name(row, several_devices))
  end)
  add_time(list, rows, "base")
  add_time(list, rows, "new")
  add_column(list, rows, { title = "new/base", role = "ratio" }, function(row)
    return row.ratio and ratio(row.ratio), row.ratio
  end)
  add_column(list, rows, { title = "95% interval", role = "interval" }, function(row)
    if not row.ci95 then return nil end
    return ratio(row.ci95[1]) .. "–" .. ratio(row.ci95[2]), row.ci95[2] / row.ratio
  end)
  add_column(list, rows, { title = "verdict", role = "verdict", right = false }, function(row)
    return row.verdict
  end)
  return { rows = rows, columns = list, footnotes = add_marks(list, rows) }
end

---Cached, since a comparison is often rendered in several formats.
local described = setmetatable({}, { __mode = "k" })

---@param comparison Comparison
---@return Changes
function changes.of(comparison)
  described[comparison] = described[comparison] or describe(comparison)
  return described[comparison]
end

---Such as "base: old.json (NVIDIA H100, 2026-01-02T03:04:05Z)".
---@param comparison Comparison
---@param side "base"|"new"
---@return string
function changes.side(comparison, side)
  local run, facts, seen = comparison[side], {}, {}
  for _, device in ipairs(run.devices) do
    if not seen[device.name] then facts[#facts + 1] = cards.name(device) end
    seen[device.name] = true
  end
  facts[#facts + 1] = (run.machine or NONE).started
  local details = #facts > 0 and " (" .. table.concat(facts, ", ") .. ")" or ""
  return ("%s: %s%s"):format(side, run.name, details)
end

---The counts of the verdicts, and the geometric mean where there is one.
---@param comparison Comparison
---@return string[]
function changes.summary(comparison)
  local parts = {}
  for _, verdict in ipairs(VERDICTS) do
    local count = comparison.counts[verdict]
    parts[#parts + 1] = count and count .. " " .. verdict
  end
  local lines = {
    ("%s: %s (threshold %g%%)"):format(
      units.count(#comparison.cases, "case"),
      #parts > 0 and table.concat(parts, ", ") or "none",
      100 * comparison.threshold
    ),
  }
  lines[2] = comparison.geomean and "Geometric mean of new/base: " .. ratio(comparison.geomean)
  return lines
end

---@param comparison Comparison
---@return string
function changes.conclusion(comparison)
  local failing, unsure = 0, 0
  for _, row in ipairs(comparison.cases) do
    if row.fails and row.verdict == "unsure" then
      unsure = unsure + 1
    elseif row.fails then
      failing = failing + 1
    end
  end
  local doubt = ("unsure of %s, which --strict does not pass"):format(units.count(unsure, "case"))
  if failing > 0 then
    return "Regression in " .. units.count(failing, "case") .. (unsure > 0 and "; " .. doubt or "")
  end
  if unsure > 0 then return "No regression shown, but " .. doubt end
  if not comparison.geomean then return "No regression; no case has a time in both runs" end
  if not comparison.counts.unsure then return "No regression" end
  return "No regression found; unsure of " .. units.count(comparison.counts.unsure, "case")
end

changes.HOW_TO_SETTLE = "To settle the unsure cases, measure them again on the card:"

return changes
