-- Applies --axis to a benchmark's axes. A bad value raises an error that is meant for the user.
local axes = require "worker.script.axes"

---@param benchmark Benchmark
---@param overrides table<string, string[]>
---@return Product
return function(benchmark, overrides)
  local product, names = benchmark.axes, {}
  for name in pairs(overrides) do
    names[#names + 1] = benchmark.parameters[name] and name or nil
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local values = {}
    for i, text in ipairs(overrides[name]) do
      local ok, value = pcall(axes.read_value, name, text, benchmark.parameters[name])
      if not ok then
        local problem = value --[[@as KeyProblem]]
        error(("--axis %s: %s (%s)"):format(name, problem.message, benchmark.place), 0)
      end
      values[i] = value
    end
    product = axes.replace(product, name, values)
  end
  return product
end
