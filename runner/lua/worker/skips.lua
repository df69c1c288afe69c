-- Tells a skip from an error. A script that catches a skip gets a string, to print, extend or raise
-- again. So `skip` and the bindings enter each skip in a ledger, and an error is a skip only if it
-- carries one from there: words that merely look like one are an error like any other.
local skips = {}

local PREFIX = "skipped: "

local registry = debug.getregistry()
registry["gpubench.skips"] = registry["gpubench.skips"] or {}

---How many skips with each reason a script may be holding. bindings/lua/raise.c adds to it too.
---@type table<string, integer>
local ledger = registry["gpubench.skips"]

---@param text string
---@return string? reason the one in the ledger that `text` begins with
local function entry_for(text)
  if ledger[text] then return text end
  for reason in pairs(ledger) do
    if text:sub(1, #reason) == reason then return reason end
  end
end

---Finds the skip that an error carries. Raising it again may have put positions before it, and the
---script may have added words after it.
---@param text string
---@return string? message for the record
---@return string? reason as the ledger has it
function skips.find(text)
  local positions, rest = text:match("^([^\n]-)" .. PREFIX .. "(.*)")
  local is_wrapped = positions and positions ~= "" and not positions:find ":%d+: $"
  local reason = positions and not is_wrapped and entry_for(rest)
  if not reason then return nil end
  return positions .. rest, reason
end

---A script's `skip`.
---@param given any a reason, or a skip that was caught
function skips.raise(given)
  local reason = tostring(given or "no reason given")
  local inner = reason:match("^.-" .. PREFIX .. "(.*)")
  if inner and entry_for(inner) then reason = inner end
  ledger[reason] = (ledger[reason] or 0) + 1
  error(PREFIX .. reason, 0)
end

---Removes an uncaught skip from the ledger. A caught skip stays, since a later case may raise it.
---@param reason string
function skips.settle(reason)
  ledger[reason] = ledger[reason] > 1 and ledger[reason] - 1 or nil
end

return skips
