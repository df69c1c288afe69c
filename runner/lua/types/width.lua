---@meta gpubench.width
local width = {}

---The columns that a line takes in a terminal: two for a wide character, none for an accent.
---@param line string
---@return integer
function width.of_text(line) end

return width
