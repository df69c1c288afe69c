-- The devices of a result file: which one a case used, and what to call it.
local units = require "common.units"

local cards = {}

local NONE = {}
local API_NAMES = { cuda = "CUDA", vulkan = "Vulkan" }

---The device that a case ran on; none for work on the host.
---@param results Results
---@param case ResultCase
---@return ResultDevice?
function cards.of(results, case)
  for _, device in ipairs(results.devices or NONE) do
    if device.index == case.device and device.backend == case.backend then return device end
  end
end

---@param device ResultDevice
---@return string
function cards.name(device)
  return device.name .. (device.software and " (software device)" or "")
end

---@param device ResultDevice
---@return string
function cards.describe(device)
  local facts = { cards.name(device) }
  local function add(value, format, show)
    if value then facts[#facts + 1] = format:format(show and show(value) or value) end
  end
  add(device.cc, "sm_%s", units.exact)
  add(device.memory, "%s", units.memory)
  add(device.peak_bytes_per_s, "peak %s", units.bytes_per_s)
  add(device.driver, "driver %s")
  local api = API_NAMES[device.backend] or device.backend
  return ("%s device %d: %s"):format(api, device.index, table.concat(facts, ", "))
end

return cards
