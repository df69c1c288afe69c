---@meta gpubench.profiler
-- Most functions give nil and the reason where CUPTI is missing or refuses.
local profiler = {}

---@alias MetricKind "counter"|"ratio"|"throughput"

---@param device integer
---@return string? chip such as "GH100"
---@return string? problem
function profiler.chip_of(device) end

---@return string[]?
---@return string? problem
function profiler.chips() end

---Chooses the chip that the next three ask about.
---@param chip string
---@return string? chip
---@return string? problem
function profiler.open(chip) end

---@param kind MetricKind
---@return string[]?
---@return string? problem
function profiler.metrics(kind) end

---@param kind MetricKind
---@param metric string
---@return string[]? endings such as ".sum"
---@return string? problem
function profiler.endings(kind, metric) end

---@param metric string
---@return string?
---@return string? problem
function profiler.describe(metric) end

---Lets the graphs that are made from now on be launched node by node, and keeps modules loaded.
function profiler.prepare() end

---Lets other processes read the card's counters again.
function profiler.release_counters() end

---Turns sampling on for the rest of the process, which must have opened its device. Only code that
---is loaded from now on can be sampled.
---@return string? refusal the same on each call
function profiler.open_sampler() end

---@class Disassembly
local Disassembly = {}

---Waits for nvdisasm.
---@return string? text
---@return string? problem
function Disassembly:read() end

function Disassembly:close() end

---Starts nvdisasm on a function that was sampled.
---@param module integer
---@param symbol string
---@return Disassembly?
---@return string? problem
function profiler.disassemble(module, symbol) end

return profiler
