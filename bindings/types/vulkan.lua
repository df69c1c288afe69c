---@meta _
-- The `vulkan` table. docs/bindings.md is its manual.

---@class gpubench.VulkanDevice: gpubench.Device
---@field software boolean true for a device that runs on the CPU
---@field [string] any

---@class gpubench.vulkan
vulkan = {}

---A buffer in device memory. Outside `run` it starts as 0xFF bytes.
---@param type gpubench.Type
---@param count number
---@return gpubench.Buffer
function vulkan.alloc(type, count) end

---A compute shader in GLSL, WGSL or SPIR-V.
---@param options gpubench.KernelOptions
---@return gpubench.Kernel
function vulkan.kernel(options) end

---@param options gpubench.ModuleOptions
---@return gpubench.Module
function vulkan.module(options) end

---Waits for all work.
function vulkan.sync() end

---@return gpubench.VulkanDevice
function vulkan.device() end
