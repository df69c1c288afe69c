-- A case's rates, which follow from its work and its time.
local rates = {}

local ABOVE_PEAK = "the bandwidth is above the memory's peak: some of the data stayed in a cache "
  .. "(L2), or bytes counts more than the work moves"

---Computes a record's rates from its work and time. `peak_fraction` is kept only by a record that
---has one already, or whose work is said to stay on the device.
---@param record table
---@param facts table? of its device
---@param stays_on_device boolean?
function rates.derive(record, facts, stays_on_device)
  if not record.time then return end
  local derived = {}
  for _, key in ipairs { "bytes", "flops", "items" } do
    local amount = record.work and record.work[key]
    derived[key .. "_per_s"] = amount and amount / record.time.estimate_s
  end
  record.rates = derived
  local peak = (stays_on_device or record.peak_fraction) and facts and facts.peak_bytes_per_s
  record.peak_fraction = peak and derived.bytes_per_s and derived.bytes_per_s / peak or nil
  for i = #record.warnings, 1, -1 do
    if record.warnings[i] == ABOVE_PEAK then table.remove(record.warnings, i) end
  end
  if (record.peak_fraction or 0) > 1 then table.insert(record.warnings, ABOVE_PEAK) end
end

return rates
