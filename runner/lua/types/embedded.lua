---@meta gpubench.embedded
local embedded = {}

---@param name string a path in the source tree, such as "kernels/scale.cu"
---@return string?
function embedded.read(name) end

---@param prefix string
---@return string[] names sorted
function embedded.list(prefix) end

return embedded
