---@meta gpubench.width
local width = {}

---The columns that a character takes in a terminal: 0, 1 or 2.
---@param codepoint integer
---@return integer
function width.of_codepoint(codepoint) end

return width
