---@meta gpubench.keys
local keys = {}

---Finds a key of `options` that is not in `known`.
---@param options table
---@param known string[]
---@param what string names the table in the message
---@return any key nil when all are known
---@return string message which suggests the nearest known key
function keys.unknown(options, known, what) end

---The number of edits between two names.
---@param a string
---@param b string
---@return integer
function keys.distance(a, b) end

return keys
