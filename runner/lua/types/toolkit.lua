---@meta gpubench.toolkit
local toolkit = {}

---@param name string
---@return string? path of the one on PATH, or else of the toolkit's
function toolkit.find_program(name) end

---Keeps the runner's libraries and those of Python's packages from taking each other's place.
---@param ... string the folders of sys.path, and the environment's prefix
function toolkit.share_with_python(...) end

---@return boolean is_started whether any code in this process has started the CUDA driver
function toolkit.driver_is_started() end

return toolkit
