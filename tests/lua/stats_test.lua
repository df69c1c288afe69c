local stats = require "gpubench.stats"
local t = require "testing"

t.test("medians and quantiles take a list in any order, and leave it so", function()
  local values, long = { 4, 1, 3, 2 }, {}
  t.equal({ stats.median(values), stats.median(values, 2, 4) }, { 2.5, 2 })
  t.equal({ stats.discrete_quantile(values, 0.25), stats.discrete_quantile(values, 1) }, { 2, 4 })
  t.equal(values, { 4, 1, 3, 2 })
  for i = 1, 1001 do
    long[i] = 1002 - i
  end
  t.equal(stats.median(long), 501)
end)

t.test("a list without numbers has no median", function()
  t.fails("empty", stats.median, {})
  t.fails("beyond the list", stats.median, { 1, 2 }, 2, 3)
  t.fails("not a number", stats.median, { 1, "2" })
  t.fails("from 0 to 1", stats.discrete_quantile, { 1 }, 2)
end)
