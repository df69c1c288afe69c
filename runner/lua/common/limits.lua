-- The stated limits, and the defaults for times allowed and for a run without a card.
local process = require "gpubench.process"

local limits = {
  SCRIPT_BYTES = 16 << 20,
  SCRIPT_TEXT = "a script is limited to 16 MiB",
  CASES = 1000000,
  CASES_TEXT = "a run is limited to 1,000,000 cases",
  HEAP_BYTES = 2 << 30,
  HEAP_TEXT = "a script's Lua heap is limited to 2 GiB",
  TIMEOUT_S = 60,
  BUILD_S = 900,
  WAIT_S = 3600,
  DEFAULT_ARCH = "sm_90",
}

---Room for a compiler's log, but not for whatever a script may throw.
local LONGEST_MESSAGE = 64 << 10

---Cuts an endless message short, and names the heap's limit in one that came of reaching it.
---@param failure { message: string? }
---@return boolean heap_was_full
function limits.tidy_message(failure)
  local message, full = failure.message, process.heap_was_full()
  if not message then return full end
  if #message > LONGEST_MESSAGE then
    message = message:sub(1, LONGEST_MESSAGE):gsub("[\xc0-\xff][\x80-\xbf]*$", "") .. " ..."
  end
  failure.message = full and message:gsub("not enough memory", "%0: " .. limits.HEAP_TEXT, 1)
    or message
  return full
end

return limits
