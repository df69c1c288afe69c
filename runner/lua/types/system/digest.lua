---@meta gpubench.digest
local digest = {}

---What `files.hash` would give for the contents of a regular file.
---@param path string
---@return string? hash
---@return string? problem
function digest.file(path) end

---Text that any later change to the file will change.
---@param path string
---@return string? stamp nil for a file that is missing, or was changed too lately to be sure
function digest.stamp(path) end

return digest
