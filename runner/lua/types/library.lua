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

---@class ElfSymbol
---@field is_function boolean
---@field address integer counted from where the library is loaded
---@field offset integer in the file
---@field size integer

---@class Elf
---@field exported table<string, ElfSymbol>
---@field runtime table<string, ElfSymbol> functions of a CUDA runtime that is linked into it
---@field soname? string by which other libraries ask for it
---@field unique table<string, integer> variables that all libraries of a process share, each with
---the offset in the file of the byte that marks it so
---@field needed string[] libraries
---@field search string[] folders in which the loader looks for those

---Reads what a shared library offers and needs, without loading it.
---@param path string
---@return Elf?
---@return string? problem to follow the file's name, as in "is damaged or cut short"
function library.describe(path) end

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

---@param name string of a C type, such as "uint8_t" or "float4"
---@return string? element nil for a name that is not known
---@return integer size in bytes
---@return boolean is_vector
function library.c_type(name) end

---@param number integer an Element of element_math.h
---@return string? name nil for ELEMENT_ANY
function library.element_name(number) end

---Raises a skip.
---@param reason string
function library.skip(reason) end

return library
