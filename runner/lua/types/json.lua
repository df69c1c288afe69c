---@meta gpubench.json
local json = {}

---Strict JSON with sorted keys. NaN and infinities become null; in text that is not UTF-8 each
---byte outside ASCII becomes "?". A table with an element 1 is an array, any other an object.
---@param value any
---@param indent? boolean
---@param digits? integer rounds floats to so many significant digits; by default they are exact
---@return string
function json.encode(value, indent, digits) end

---@param text string
---@param omit? table keys to leave out, to save time, as in { cases = { time = { min_s = true } } }
---@return any value nil when the text is not JSON
---@return string? problem
---@return boolean? cut_short
function json.decode(text, omit) end

---Marks a list, so that it is an array even when it is empty.
---@generic T: table
---@param list? T
---@return T
function json.array(list) end

return json
