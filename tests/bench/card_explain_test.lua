-- The trace of --explain against the time that was measured without it.
local need = require "need"
local t = require "testing"

t.gpu_test("a call's kernels and gaps add up to its time, within 15%", function()
  need.library "libcupti.so"
  local ran = t.run(t.real, require "mixed_call", { "--explain", "--max-time", "0.05" })
  for _, case in ipairs(t.all_ok(ran)) do
    local traced = case.gaps_s
    for _, kernel in ipairs(case.kernels) do
      traced = traced + kernel.time_s
    end
    t.near(traced / case.time.estimate_s, 1, 0.15, case.id)
  end
end)
