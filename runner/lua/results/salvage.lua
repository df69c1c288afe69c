-- Mends the faults that a version 1 file may have been written with, so that all its cases open.
local salvage = {}

local LOST_TIME = "its time for one operation was too large or too small to be recorded"

---An infinity was written as null, which reads as false in a list. A time could also round to 0.
---@param time any
---@return boolean
local function is_out_of_range(time)
  if type(time) ~= "table" or type(time.ci95_s) ~= "table" then return false end
  local high = time.ci95_s[2]
  if high == false or high == 0 and time.estimate_s == 0 then return true end
  local quantiles = time.quantiles_s
  return type(quantiles) == "table" and quantiles[#quantiles] == false
end

---Turns a case whose time is beyond a float's range into a failure.
---@param case any decoded, and of any shape
function salvage.time(case)
  if type(case) ~= "table" or not is_out_of_range(case.time) then return end
  case.status = "failed"
  case.message = LOST_TIME
  case.time, case.rates, case.peak_fraction = nil, nil, nil
end

---A script or a benchmark that did not load stands as a case under its name, which others may have.
---Gives such a case an id of its own.
---@param case ResultCase
---@param number integer
---@return boolean done
function salvage.set_apart(case, number)
  if case.status == "ok" or case.checked ~= nil then return false end
  local suffix = (" (%d)"):format(number)
  if case.id == case.script then
    case.script = case.script .. suffix
  elseif case.id == case.script .. "/" .. case.benchmark then
    case.benchmark = case.benchmark .. suffix
  else
    return false
  end
  case.id = case.id .. suffix
  return true
end

return salvage
