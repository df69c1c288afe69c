-- The supervisor's side of a child process: asking, waiting under a time limit, and saying how it
-- ended. Code that drives a child reads straight down; `together` runs several such at once.
local channel = require "protocol.channel"
local console = require "common.console"
local process = require "gpubench.process"

local children = {}

---How a child was lost.
---@class Loss
---@field status "crashed"|"failed"|"timeout"|"interrupted"
---@field message string

---@class Child
---@field channel Channel
---@field script? PlannedScript the one whose source it was last sent
local Child = {}
Child.__index = Child

---Waits are cut into slices, so that progress is drawn and a signal just before one is not missed.
local SLICE_S = 0.1

---Time to close its devices, and for a profiler inside it to write its files.
local CLEAN_EXIT_S = 60

---@param settings WorkerSettings
---@return Child
function children.start(settings)
  local link, problem = process.spawn "--worker"
  if not link then console.refuse("cannot start a worker process: %s", problem) end
  local child = setmetatable({ channel = channel(assert(link)) }, Child)
  child:send(settings)
  return child
end

---A child that has gone is noticed by the next `receive`.
---@param message table
function Child:send(message)
  self.channel:send(message)
end

---@param link Link
---@return Loss
local function describe_death(link)
  local code, signal = link:finish(1)
  local message = ("the worker process exited with status %d"):format(code)
  if signal then
    local hint = code == 9 and "; the system does that when host memory runs out" or ""
    message = ("the worker process died of signal %d (%s)%s"):format(code, signal, hint)
  end
  return { status = "crashed", message = message }
end

---Gives the next message or, with the child ended, nil and why there is none.
---@param deadline number on the clock of `process.now`
---@return table? message
---@return Loss? loss
function Child:receive(deadline)
  local link = self.channel.link
  while true do
    local message = self.channel:receive()
    if message and message.loss then
      link:finish(0)
      return nil, message.loss
    end
    if message then return message end
    if message == nil then return nil, describe_death(link) end
    local left = deadline - process.now()
    if left <= 0 or process.interruption() then
      link:finish(0)
      return nil, { status = left <= 0 and "timeout" or "interrupted", message = "timed out" }
    end
    if coroutine.isyieldable() then
      coroutine.yield(link, math.min(left, SLICE_S))
    else
      process.wait_for_input({ link }, math.min(left, SLICE_S))
    end
  end
end

---Lets the child begin to close down, while the supervisor does something else.
function Child:dismiss()
  self.channel.link:hang_up()
end

---@return boolean clean false when it died on its way out, as it does when a sanitizer objects
function Child:stop()
  self:dismiss()
  local code, signal = self.channel.link:finish(CLEAN_EXIT_S)
  return code == 0 and not signal
end

function Child:kill()
  self.channel.link:finish(0)
end

---Runs the jobs at once, each until it waits for its child, and returns when all have.
---@param jobs function[]
---@param on_idle function called between waits
function children.together(jobs, on_idle)
  local running = {}
  for i, job in ipairs(jobs) do
    running[i] = coroutine.create(job)
  end
  while #running > 0 do
    local waiting, links, shortest = {}, {}, SLICE_S
    for _, job in ipairs(running) do
      local ok, link, seconds = coroutine.resume(job)
      if not ok then error(debug.traceback(job, link), 0) end
      if link then
        waiting[#waiting + 1], links[#links + 1] = job, link
        shortest = math.min(shortest, seconds)
      end
    end
    running = waiting
    on_idle()
    if #links > 0 then process.wait_for_input(links, shortest) end
  end
end

return children
