---@meta gpubench.toolkit
local toolkit = {}

---@param name string
---@return string? path of the one on PATH, or else of the toolkit's
function toolkit.find_program(name) end

return toolkit
