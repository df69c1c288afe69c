-- Makes all the calls of a case's `run`, in order: the first, its check, the timed ones, and those
-- that show that what was timed is what was checked.
local new_encore = require "worker.case.encore"
local new_witness = require "worker.case.witness"
local trial = require "gpubench.trial"
local verify = require "gpubench.verify"

local calls = {}

---@class Calls
---@field result SetupResult
---@field plan TrialPlan whose `reset` is set here
---@field check? function calls the script's
---@field handler function for errors
---@field hush? fun(): boolean
---@field is_dry boolean
---@field is_timed boolean
---@field witness? Witness
---@field encore? Encore

---@class CallsOutcome
---@field first FirstCall
---@field timing? TrialOutcome
---@field doubt? string why the timed calls are not like the first
---@field verified_calls? integer

---@param self Calls
---@return FirstCall
local function call_first(self)
  local plan, reset, witness, encore = self.plan, self.plan.reset, self.witness, self.encore
  if encore then
    function plan.reset()
      if reset then reset() end
      encore:before_first_call()
    end
  end
  local first = trial.first(plan, self.handler)
  plan.reset = reset
  -- An overrun explains a wrong result.
  verify.inspect_guards()
  if encore then encore:after_first_call() end
  if witness then
    witness:inspect()
  elseif self.check then
    self.check()
  end
  if encore and self.check then encore:after_check() end
  return first
end

---@param self Calls
---@param timing TrialOutcome
---@return string? doubt
local function call_again(self, timing)
  local witness = self.witness
  local usual = timing.quantiles[11] + timing.offset
  local function call()
    local seconds = trial.again(self.plan, self.handler)
    if witness then witness:inspect() end
    return seconds
  end
  if witness then witness:inspect() end
  if witness and not self.plan.is_glance then witness:see_enough(call) end
  verify.inspect_guards()
  -- It cannot win, and so has nothing to gain by a trick.
  if timing.stop == "cutoff" then return nil end
  local doubt = self.encore:play(call, usual, timing.offset)
  return doubt or witness and witness:try_new_data(call, usual, timing.offset)
end

---Only a gated time of work that stays on the device is out of the reach of a busy host.
---@param self Calls
---@param first FirstCall
---@return TrialOutcome
local function measure(self, first)
  local needs_host = self.plan.clock ~= "gpu" or first.uses_host_memory or self.result.crosses_bus
  if self.hush and needs_host then self.hush() end
  local timing = trial.measure(self.plan, self.handler)
  local was_disturbed = self.hush and not needs_host and timing.ungated and self.hush()
  return was_disturbed and trial.measure(self.plan, self.handler) or timing
end

---@param self Calls
---@return CallsOutcome
function calls.make(self)
  local result, plan = self.result, self.plan
  plan.reset = result.reset
  if result.outputs and self.check and not self.is_dry then
    local witness = new_witness(result, self.check, self.is_timed)
    self.witness, plan.verifying = witness, true
    function plan.reset()
      witness:before_call()
    end
  end
  self.encore = self.is_timed and new_encore(result) or nil
  local outcome = { first = call_first(self) }
  if not self.is_timed then return outcome end
  outcome.timing = measure(self, outcome.first)
  outcome.doubt = call_again(self, outcome.timing)
  outcome.verified_calls = not plan.is_glance and self.witness and self.witness.calls or nil
  return outcome
end

---Adds to the message of an error of `make` what was going on, where it would mislead alone.
---@param self Calls
---@param message string
---@param place string
---@return string
function calls.explain(self, message, place)
  local found = self.witness and self.witness:context()
  local suspects = self.encore and self.encore.suspects
  if found then message = ("%s: %s\n%s"):format(place, found, message) end
  if not suspects then return message end
  return ("%s\n  (after the timing, with %s poisoned again)"):format(message, suspects)
end

return calls
