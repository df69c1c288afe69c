---@meta gpubench.loaded
-- What the dynamic loader has loaded for a library, from bindings/cuda/library/loaded.c.
local loaded = {}

---@class LoadedNeed
---@field name string as the library asks for it
---@field path string where the loader found it
---@field handle lightuserdata

---@param handle lightuserdata
---@return LoadedNeed[]
function loaded.needs(handle) end

---@param handle lightuserdata
---@return string[] folders in which the loader looks for the library's needs, in order
function loaded.folders(handle) end

return loaded
