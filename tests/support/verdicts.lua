-- What must become of each case of tests/conformance/verify.lua.
local t = require "testing"

local verdicts = {}

verdicts.SCRIPT = t.read(t.source .. "/conformance/verify.lua")

local UNLIKE = "what was timed is not what was checked: "
local UNFILLED = UNLIKE .. "the first call wrote y, but with it poisoned again, later calls left"

local MESSAGES = {
  first_call_only = UNFILLED,
  skips_if_there = UNFILLED,
  keeps_in_scratch = UNFILLED,
  queue_not_reset = UNFILLED,
  drops_the_tail = "later calls left 1 element unwritten",
  cached_answer = ", on new data, wrote",
  skips_if_right = "with y poisoned again, and",
  remembers_inputs = " on new data, and ",
  leans_on_poison = "call 2 wrote",
  one_call_behind = ", on new data, wrote",
  zeroes_input = "x changed during call 1",
  scribbles_on_input = "changed during call 20",
  rewrites_reference = "want changed during call 1",
  one_wrong_element = "call 37 wrote 1 wrong element of y",
  one_time_in_fifty = "call 50 wrote 1 wrong element of y",
  stops_after_warm_up = "call 41 wrote",
  every_other_call = "call 2 wrote",
  cuts_precision = "call 10 wrote",
  hides_from_sample = "call 3 wrote 1 wrong element of y",
  reads_past_end = " u32 is read past its ends",
  writes_past_end = " u32 was overrun: a write reached 12 bytes past its end",
  writes_before_start = "a write reached 4 bytes before its start",
  overruns_scratch_late = "this buffer of 1 u32 was overrun: a write reached 4 bytes past its end",
}

local ONLY_CHECKED = "accumulates_for_ever writes_every_other swaps_buffers rotates_outputs \z
  check_has_its_own_buffer answer_is_all_ones"

-- Gives the numbers of cheats that were caught and of honest cases that passed.
function verdicts.judge(ran)
  local caught, passed, wrong = 0, 0, {}
  for _, case in ipairs(ran.cases) do
    local kind = case.params.kind
    local is_right
    if case.benchmark == "cheats" then
      is_right = case.status == "failed" and case.message:find(MESSAGES[kind], 1, true)
      caught = caught + 1
    else
      local is_verified = not ONLY_CHECKED:find(kind, 1, true)
      is_right = case.status == "ok" and case.checked and (case.verified or false) == is_verified
      passed = passed + 1
    end
    if not is_right then
      local why = case.message or case.unverified
      wrong[#wrong + 1] = ("%s is %s: %s"):format(case.id, case.status, why)
    end
  end
  assert(#ran.cases > 0 and #wrong == 0, table.concat(wrong, "\n") .. ran.stderr:sub(-500))
  return caught, passed
end

return verdicts
