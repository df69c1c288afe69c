---@meta gpubench.library
-- The native half of cuda.library, in bindings/cuda/library/native.c.

local library = {}

---@return string? path
---@return string? problem
function library.nvcc() end

---@return string? arch of this worker's card
function library.architecture() end

---@param compilation Compilation
---@return string? image of a shared library
---@return string? problem
function library.build(compilation) end

---Writes a file that lasts as long as this process.
---@param name string
---@param bytes string
---@return string path
function library.write(name, bytes) end

---Opens the CUDA device for this case, if there is one.
---@return boolean dry
function library.use_device() end

---@param path string
---@param shown string
---@return lightuserdata? handle
---@return string? problem
function library.load(path, shown) end

---@param handle lightuserdata
---@param name string
---@return integer? address
function library.symbol(handle, name) end

---@param handle lightuserdata
---@return integer address at which it was loaded
function library.base(handle) end

---Calls a function that takes nothing and returns a C string.
---@param address integer
---@return string
function library.text_from(address) end

---Raises a skip.
---@param reason string
function library.skip(reason) end

return library
