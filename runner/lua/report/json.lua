-- The result file. Each case is one line that begins with its id, which suits diff and grep.
local json = require "gpubench.json"
local sorted_keys = require("report.text").sorted_keys

local writer = {}

local FIRST = { "format", "version", "complete" }
local ALWAYS_LISTS = { devices = true, scripts = true }

---Far more than any timer resolves. Parameters and metrics are the script's, and stay exact.
local MEASURED_DIGITS = 7
local MEASURED = { time = true, rates = true, peak_fraction = true, telemetry = true }

local function members(object, digits)
  return next(object) and "," .. json.encode(object, false, digits):sub(2, -2) or ""
end

local function case_line(case)
  local exact, measured = { warnings = json.array() }, {}
  for key, value in pairs(case) do
    (MEASURED[key] and measured or exact)[key] = value
  end
  exact.id = nil
  if #exact.warnings == 0 then exact.warnings = json.array() end
  local id = json.encode(case.id)
  return '    {"id":' .. id .. members(exact) .. members(measured, MEASURED_DIGITS) .. "}"
end

local function document(record, line_of)
  local parts, done = { "{\n" }, { cases = true }
  for _, keys in ipairs { FIRST, sorted_keys(record) } do
    for _, key in ipairs(keys) do
      local value = record[key]
      if value ~= nil and not done[key] then
        if ALWAYS_LISTS[key] and #value == 0 then value = json.array() end
        local indented = json.encode(value, true):gsub("\n", "\n  ")
        parts[#parts + 1], done[key] = ("  %s: %s,\n"):format(json.encode(key), indented), true
      end
    end
  end
  parts[#parts + 1] = '  "cases": ['
  for i, case in ipairs(record.cases) do
    parts[#parts + 1] = i == 1 and "\n" or ",\n"
    parts[#parts + 1] = line_of(case)
  end
  parts[#parts + 1] = "\n  ]\n}\n"
  return table.concat(parts)
end

---@param results Results
---@return string
function writer.results(results)
  return document(results, case_line)
end

return writer
