-- CUPTI 13.2, which cannot be called without a driver. NEW_CUPTI names a folder that has it with
-- libnvperf_host, such as a conda environment with cuda-cupti-dev.
local t = require "testing"

t.test("a counter is looked up with CUPTI 13.2, with or without a driver", function()
  local env = { CUDA_HOME = os.getenv "NEW_CUPTI" or t.skip "NEW_CUPTI is not set" }
  local function count(names)
    local script = 'benchmark "b" { setup = function() return {} end }'
    return t.run(t.real, script, { "--counters", names, env = env })
  end
  t.all_ok(count "sm__inst_executed.sum.per_second")
  t.all_ok(count "sm__throughput.avg.pct_of_peak_sustained_elapsed")
  for _, slip in ipairs { "sm__inst_exected.sum", "sm__inst_executed.summ", "sm__inst_executed" } do
    local ran = count(slip)
    t.equal(ran.status, 2, slip)
    t.contains(ran.stderr, ("no metric '%s'; the nearest are sm__inst_executed.sum"):format(slip))
  end
end)
