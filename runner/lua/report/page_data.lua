-- The data that the page's scripts draw from. It is laid out by column, which keeps a large page
-- small; 0 or false stands where a row has no value.
local cards = require "results.cards"
local columns = require "report.columns"
local json = require "gpubench.json"
local outline = require "report.outline"
local search = require "report.search"
local searches = require "results.searches"
local text = require "common.text"

local page_data = {}

local NONE = {}

local function each(rows, read)
  local values = json.array()
  for i, row in ipairs(rows) do
    values[i] = read(row, i) or false
  end
  return values
end

---Only numbers are sent as values; any other cell sorts by its text.
---@param list Column[]
local function plain_columns(list)
  return each(list, function(column)
    local numbers = column.right
      and each(column.cells, function(_, row) return column.values[row] end)
    return {
      title = column.title,
      cells = column.cells,
      values = numbers or nil,
      key = column.key,
      role = column.role,
    }
  end)
end

---Quantiles go as whole ten-thousandths of the estimate, a third of the size of seconds.
local function distribution_of(time)
  local steps = json.array()
  for i, seconds in ipairs(time.quantiles_s or NONE) do
    steps[i] = math.floor(1e4 * (seconds / time.estimate_s - 1) + 0.5)
  end
  return steps
end

local function detail_of(case)
  local time, telemetry = case.time, case.telemetry or NONE
  return time
    and {
      time.estimate_s,
      time.ci95_s[1],
      time.ci95_s[2],
      distribution_of(time),
      time.samples or 0,
      time.stop or "",
      time.offset_s or 0,
      time.gated or false,
      json.array { table.unpack(time.repeats_s or NONE) },
      telemetry.sm_clock_hz or 0,
    }
end

local function section_data(whole, section, positions)
  local list, facts = columns.of(whole, section)
  local cases = section.shown
  return {
    title = text.line(section.title),
    description = section.description,
    facts = table.concat(facts, ", "),
    columns = plain_columns(list),
    ids = each(
      cases,
      function(case) return text.line(outline.case_name(case, whole.several_devices)) end
    ),
    devices = each(
      cases,
      function(case) return positions[cards.of(whole.results, case) or NONE] end
    ),
    messages = each(
      cases,
      function(case)
        return case.status ~= "ok" and table.concat(text.lines(case.message or case.status), "\n")
      end
    ),
    marks = each(cases, function(case) return outline.mark(section, case) end),
    details = each(cases, detail_of),
  }
end

---@param finding Finding
local function search_data(finding)
  local problem = finding.problem
  return {
    title = finding.name,
    verdict = finding.verdict,
    lines = json.array(finding.lines),
    ids = each(problem.cases, function(case) return text.line(case.id) end),
    labels = each(
      problem.cases,
      function(case) return searches.label(case.params or NONE, problem.params) end
    ),
    seconds = each(problem.cases, function(case) return case.time and case.time.estimate_s end),
    effects = json.array(finding.effects),
  }
end

---@param whole Outline
---@return table
function page_data.results(whole)
  local positions, sections = {}, json.array()
  local devices = each(whole.results.devices or NONE, function(device, i)
    positions[device] = i
    return {
      name = text.line(cards.name(device)),
      bytes_per_s = device.peak_bytes_per_s,
      flops_per_s = device.peak_flops_per_s,
    }
  end)
  for _, section in ipairs(whole.sections) do
    sections[#sections + 1] = section.shown[1] and section_data(whole, section, positions)
  end
  local warnings = each(whole.warnings, function(warning) return warning.message end)
  return {
    devices = devices,
    sections = sections,
    warnings = warnings,
    searches = each(search.findings(whole.results), search_data),
  }
end

---@param comparison Comparison
---@param found Changes
---@return table
function page_data.comparison(comparison, found)
  return {
    threshold = comparison.threshold,
    columns = plain_columns(found.columns),
    fails = each(found.rows, function(row) return row.fails end),
    notes = each(found.footnotes, function(footnote) return footnote end),
  }
end

return page_data
