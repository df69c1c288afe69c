---@meta
-- Functions of a library or a Python module. docs/foreign-work.md says how they are timed.

---@class gpubench.ForeignCallOptions
---@field args? table
---@field stream? gpubench.Stream to work on, in place of the current one
---@field returns? gpubench.FloatType allows results of this type from more precise inputs

---@class gpubench.ForeignFunction: gpubench.Resource
local ForeignFunction = {}

---Converts the arguments once, and returns work that can be `run` or be called.
---@param options? gpubench.ForeignCallOptions
---@return gpubench.BoundFunction
function ForeignFunction:bind(options) end

---Calls the function once, and returns its value.
---@param options? gpubench.ForeignCallOptions
---@return any
function ForeignFunction:call(options) end

---@class gpubench.BoundFunction: gpubench.Resource
---@overload fun(stream?: gpubench.Stream)
local BoundFunction = {}

---What the latest call returned.
---@return any
function BoundFunction:result() end

---@class gpubench.LibraryOptions
---@field source? string CUDA C++ text; give this or `file`
---@field file? string a source file, or a built `.so`
---@field functions string|string[] names in a source; C prototypes for a built library
---@field link? string|string[] libraries, such as "cufft"
---@field defines? table<string, number|string|boolean>
---@field include? string|string[]
---@field arch? string
---@field options? string|string[] for nvcc

---Host functions, built by nvcc or loaded as they are. It needs --trust.
---@param options gpubench.LibraryOptions
---@return gpubench.Library
function cuda.library(options) end

---@class gpubench.Library: gpubench.Resource
local Library = {}

---@param name string as in `functions`
---@return gpubench.ForeignFunction
function Library:func(name) end
