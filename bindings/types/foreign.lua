---@meta
-- Functions of a library or a Python module. docs/foreign-work.md says how they are timed.

---@class gpubench.ForeignCallOptions
---@field args? table
---@field stream? gpubench.Stream to work on, in place of the current one

---@class gpubench.ForeignFunction: gpubench.Resource
local ForeignFunction = {}

---Converts the arguments once.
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
