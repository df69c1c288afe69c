-- How often the 95% interval holds the true time of a kernel on the simulated card, whose length
-- wanders by 1% and forgets its past over `calls` launches.
local awkward = require "awkward"
local t = require "testing"

return function(calls, trials)
  local script = ([[
    benchmark "b" {
      axes = { trial = range(1, %d) },
      setup = function()
        cuda.sim { noise = 0.05, wander = 0.01, wander_calls = %d }
        return { run = spin(100) }
      end,
    }]]):format(trials, calls)
  local held = 0
  for _, case in ipairs(t.all_ok(t.run(t.sim, awkward.PRELUDE .. script))) do
    local low, high = table.unpack(case.time.ci95_s)
    if low <= 100.5e-6 and 100.5e-6 <= high then held = held + 1 end
  end
  return held / trials
end
