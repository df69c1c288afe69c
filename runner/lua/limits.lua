-- The stated limits, and the default time allowed for a case or a script's top level.
local limits = {
  SCRIPT_BYTES = 16 << 20,
  SCRIPT_TEXT = "a script is limited to 16 MiB",
  CASES = 1000000,
  CASES_TEXT = "a run is limited to 1,000,000 cases",
  HEAP_BYTES = 2 << 30,
  HEAP_TEXT = "a script's Lua heap is limited to 2 GiB",
  TIMEOUT_S = 60,
}

---Names the limit in a failure that came of reaching it.
---@param failure { message: string? }
---@return boolean reached
function limits.explain_heap(failure)
  if not (failure.message or ""):find("not enough memory", 1, true) then return false end
  failure.message = failure.message:gsub("not enough memory", "%0: " .. limits.HEAP_TEXT, 1)
  return true
end

return limits
