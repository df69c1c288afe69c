-- Keeps a case's Python modules and libraries out of a worker that is not theirs. The case then
-- ends early, and the supervisor gives it to another worker: see supervisor/workers.lua.
local host_code = require "bindings.sources.host_code"
local protocol = require "protocol"

---@param supervisor Channel
---@param takes_python boolean? Python must be started before any other library is loaded
---@return fun(request: CaseRequest) begin_case
return function(supervisor, takes_python)
  local request, admitted, count, is_refused ---@type CaseRequest, table, integer, boolean

  host_code.listen(function(code)
    -- The two sides of an A/B run get separate workers, even if they load the same files.
    code.key = request.variant .. " " .. code.key
    if admitted[code.key] then return end
    if is_refused then error(host_code.ELSEWHERE, 0) end
    local is_expected = not request.code or request.code[count + 1] == code.key
    is_refused = not is_expected or code.packages ~= nil and not takes_python
    supervisor:send(protocol[is_refused and "unwelcome" or "loading"](code))
    if is_refused then error(host_code.ELSEWHERE, 0) end
    admitted[code.key], count = true, count + 1
  end)

  return function(next_request)
    request, admitted, count, is_refused = next_request, {}, 0, false
  end
end
