-- A child of the supervisor, and the only kind of process that runs a script's code or opens a
-- device. It takes its settings, then answers requests until the supervisor hangs up.
local cache = require "gpubench.cache"
local channel = require "protocol.channel"
local console = require "common.console"
local limits = require "common.limits"
local process = require "gpubench.process"
local protocol = require "protocol"

---When host memory runs out, Linux should end this process and not the supervisor.
local function volunteer_for_oom()
  local file <close> = io.open("/proc/self/oom_score_adj", "w")
  if file then file:write "1000" end
end

---If a script fills the heap and keeps the data, the worker's own code may run out of memory.
---@param answer fun(request: any): Message
---@param request Message
---@return Message
local function answer_within_heap(answer, request)
  process.limit_heap(limits.HEAP_BYTES)
  local ok, reply = xpcall(answer, debug.traceback, request.body)
  local full = process.heap_was_full()
  if ok then return reply end
  if not full then error(reply, 0) end
  return protocol.lost { status = "failed", message = "not enough memory: " .. limits.HEAP_TEXT }
end

---@param link Link
---@return integer status
return function(link)
  local supervisor = channel(link)
  local start = supervisor:receive(true)
  while start and start.body.job == "template" do
    start = require "worker.template"(supervisor, start.body) and supervisor:receive(true)
  end
  if not start then return console.EXIT.ok end
  local settings = start.body --[[@as WorkerSettings]]
  console.erase_line = settings.erase_line or ""
  volunteer_for_oom()
  if settings.cache then
    cache.open(settings.cache.folder, settings.cache.bytes, settings.cache.run)
  end
  local answer = require("worker." .. settings.job)(supervisor, settings)
  repeat
    local request = supervisor:receive(true)
  until not request or not supervisor:send(answer_within_heap(answer, request))
  require("bindings.python.embed").stop()
  require("worker.case").close()
  return console.EXIT.ok
end
