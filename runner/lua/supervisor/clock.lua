-- The clock of time limits. It stands still while the job is suspended, by Ctrl-Z or a scheduler.
local process = require "gpubench.process"

local clock = {}

---A frozen control group gets no signal. The supervisor looks at the clock ten times a second, so a
---gap this long says the same.
local FROZEN_S = 5

local last, continued = process.now(), process.continuations()
local suspended_s, suspensions = 0, 0

---@return number seconds
function clock.now()
  local now, count = process.now(), process.continuations()
  -- A signal between those two readings belongs to this gap.
  if count ~= continued then now = process.now() end
  if count ~= continued or now - last > FROZEN_S then
    suspended_s = suspended_s + (now - last)
    suspensions = suspensions + 1
  end
  last, continued = now, count
  return now - suspended_s
end

---@return integer count which grows whenever the job has been suspended
function clock.suspensions()
  clock.now()
  return suspensions
end

return clock
