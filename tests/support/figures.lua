-- Prints a benchmark's figures beside their targets.
local stats = require "gpubench.stats"

local figures = {}

function figures.row(name, value, unit, target, at_least)
  local met = target and (at_least and value >= target or not at_least and value <= target)
  local verdict = target and ("target %g: %s"):format(target, met and "met" or "MISSED") or ""
  print(("%-62s %8.4g %-3s %s"):format(name, value, unit, verdict))
  io.stdout:flush()
end

-- Also sorts the list, so that its ends are the range.
function figures.median(list)
  table.sort(list)
  return stats.median(list)
end

return figures
