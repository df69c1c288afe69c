-- What changed between two Python cases in their packages' versions and precision.
local text = require "common.text"

local software = {}

---@class Software
---@field versions? table<string, string>
---@field fp32_precision? table<string, string>

---@alias SoftwareChange { what: string, before: string, after: string }

local NONE = {}
local PARTS = { { "versions", "%s version" }, { "fp32_precision", "f32 precision of %s" } }

---A package that only one of the two has imported is not reported as a change.
---@param old Software|ResultCase
---@param new Software|ResultCase
---@return SoftwareChange[]
function software.changes(old, new)
  local changes = {}
  for _, part in ipairs(PARTS) do
    local before, after = old[part[1]] or NONE, new[part[1]] or NONE
    for _, name in ipairs(text.sorted_keys(before)) do
      if after[name] and after[name] ~= before[name] then
        local what = part[2]:format(name)
        table.insert(changes, { what = what, before = before[name], after = after[name] })
      end
    end
  end
  return changes
end

return software
