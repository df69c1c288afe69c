-- Calls a benchmark's `setup` and validates what it returns, for a case or for its reference.
local key_line = require "worker.key_line"
local setup_result = require "worker.case.setup_result"

---Every random generator is seeded first, so that a case and its reference get the same data.
---@param attempt Attempt
---@param params table
---@return Built
return function(attempt, params)
  local setup = attempt.benchmark.setup
  local returned, origins
  require("worker.verify").seed(attempt.options.seed)
  if attempt.is_timed then
    returned, origins = require("worker.verify.origins").watch(setup, params)
  else
    returned = setup(params)
  end
  local result, key, problem = setup_result.read(returned, attempt.reference ~= nil)
  if result then return { result = result, origins = origins } end
  local info = debug.getinfo(setup, "S")
  local line = key_line(attempt.options.source, key, info.linedefined, info.lastlinedefined)
  error(("%s:%d: %s"):format(info.source:sub(2), line, problem), 0)
end
