---@meta gpubench.program
local program = {}

---Runs a program to its end, without a shell and without input.
---@param path string a name without a slash is looked for on PATH
---@param ... string its arguments
---@return string printed its stdout and stderr together, or why it did not start
---@return integer code as a shell gives it: 127 if there is no such program, 126 if it could not
---start, and 128 plus the number of a signal that ended it
function program.run(path, ...) end

return program
