-- Whether calls that are treated in some way take longer than calls that are not. Noise must never
-- accuse, so one fast treated call acquits, and only many slow ones convict.
local contrast = {}

---What a disturbed cache or one more page may add to a call.
local RATIO, SLACK_SECONDS = 1.25, 1.5e-6

---By chance alone, all 15 treated calls are slower than 12 of 15 others 5 times in a million.
local ROUNDS, RANK = 15, 12

---@param seconds number
---@return number
local function allowed(seconds)
  return RATIO * seconds + SLACK_SECONDS
end

---@class Contrast
---@field usual number the seconds of an ordinary call
---@field treated fun(): number? makes a call, and gives its seconds, or nothing to give up
---@field control fun(): number the same, with all that the treatment does to the caches

---Gives nothing unless treated calls are slower.
---@param calls Contrast
---@return number? treated the seconds of the fastest
---@return number? control of a middling one
function contrast.slower(calls)
  local fastest, controls = math.huge, {}
  for round = 1, ROUNDS do
    local seconds = calls.treated()
    if not seconds then return nil end
    fastest = math.min(fastest, seconds)
    if fastest <= allowed(calls.usual) then return nil end
    controls[round] = calls.control()
    table.sort(controls)
    if round > 2 and fastest <= allowed(controls[1]) then return nil end
  end
  if fastest <= allowed(controls[RANK]) then return nil end
  return fastest, controls[(ROUNDS + 1) // 2]
end

return contrast
