-- Reads what compute-sanitizer printed. Each line begins with nine equals signs, and a report is
-- one line followed by indented ones:
--
--   ========= Invalid __global__ read of size 4 bytes
--   =========     at scale(float *)+0x90 in scale.cu:7
--   ========= ERROR SUMMARY: 1 error
local log = {}

---@class SanitizerLog
---@field findings string[] reports about the code
---@field complaints string[] reports about the tool itself, such as a device that it refuses
---@field is_clean boolean it ran to its end, and had nothing to report

---One mistake is reported again for each thread that makes it.
---@param report string
---@return string
local function kind_of(report)
  return report:match "^[^\n]*\n?[^\n]*"
end

---@param report string
---@return boolean
local function is_finding(report)
  return report:find "Race reported between" ~= nil or report:find "\n%s+at " ~= nil
end

---@param text string
---@return string[] reports
---@return string? summary
local function split(text)
  local reports, summary = {}, nil
  for line in text:gmatch "[^\r\n]+" do
    local said = line:gsub("^========= ?", "")
    if said:find "^%u+ SUMMARY: " then
      summary = summary or said
    elseif said:find "^%s+%S" and reports[1] then
      reports[#reports] = reports[#reports] .. "\n" .. said
    elseif said:find "%S" and said ~= "COMPUTE-SANITIZER" then
      reports[#reports + 1] = said
    end
  end
  return reports, summary
end

---@param text string
---@return SanitizerLog
function log.read(text)
  local reports, summary = split(text)
  local findings, complaints, seen = {}, {}, {}
  for _, report in ipairs(reports) do
    local list = is_finding(report) and findings or complaints
    list[#list + 1] = not seen[kind_of(report)] and report or nil
    seen[kind_of(report)] = true
  end
  local counts_none = summary ~= nil and summary:find "SUMMARY: 0 " ~= nil
  return { findings = findings, complaints = complaints, is_clean = counts_none and not reports[1] }
end

return log
