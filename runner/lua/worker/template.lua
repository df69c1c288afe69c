-- A process that has started Python and imported some packages, and then only forks. It runs no
-- script and opens no device, since CUDA does not work in the fork of a process that started it.
local process = require "gpubench.process"
local protocol = require "protocol"
local python = require "bindings.python.embed"

---@param supervisor Channel
---@param settings WorkerSettings
---@return boolean is_fork true in each new process, and false in this one when its work is over
return function(supervisor, settings)
  local is_fit = python.prepare(settings.python) and python.preload(settings.import)
  supervisor:send(protocol.ready(is_fit))
  while is_fit and supervisor:receive(true) do
    local is_fork = python.fork()
    local pid = process.answer_offer(supervisor.link, is_fork)
    supervisor:send(protocol.forked(pid))
    if is_fork then return true end
  end
  return false
end
