---@meta gpubench.stats
local stats = {}

---The chance that Student's t is above `t`.
---@param t number
---@param degrees number
---@return number
function stats.t_tail(t, degrees) end

---The t that has the chance `tail` above it: 0.025 for a 95% interval.
---@param tail number
---@param degrees number
---@return number
function stats.t_critical(tail, degrees) end

return stats
