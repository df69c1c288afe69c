---@meta
-- Python modules. docs/python.md is the manual.

python = {}

---@class gpubench.PythonOptions
---@field source? string the module's text; give this or `file`
---@field file? string
---@field arrays? "dlpack"|"torch"|"cupy"|"jax"|"numpy" the kind of array that a buffer becomes
---@field needs? string|string[] packages without which the case is skipped
---@field include? string|string[] further folders in which its imports are looked for

---Imports a module in the interpreter of --python. It needs --trust.
---@param options gpubench.PythonOptions
---@return gpubench.PythonModule
function python.module(options) end

---@class gpubench.PythonModule: gpubench.Resource
local PythonModule = {}

---@param name string of anything callable, such as "norm" or "torch.add"
---@return gpubench.ForeignFunction
function PythonModule:func(name) end
