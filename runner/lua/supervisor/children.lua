-- The supervisor's side of a child process: asking, waiting under a time limit, and saying how it
-- ended. Code that drives a child reads straight down; `together` runs several such at once.
local channel = require "protocol.channel"
local clock = require "supervisor.clock"
local console = require "common.console"
local limits = require "common.limits"
local process = require "gpubench.process"
local protocol = require "protocol"

local children = {}

---@class Child
---@field channel Channel
---@field script? PlannedScript the one whose source it was last sent
local Child = {}
Child.__index = Child

---Waits are cut into slices, so that progress is drawn and a signal just before one is not missed.
local SLICE_S = 0.1

---How often a child that is ending is looked at.
local ENDING_SLICE_S = 0.001

---Time to close its devices, and for a profiler inside it to write its files.
local CLEAN_EXIT_S = 60

---A process stuck in a driver can outlast SIGKILL, and must not hold up the batch.
local LONGEST_DEATH_S = 3

---Lets the other jobs of `together` go on meanwhile.
---@param seconds number
---@param link? Link ends the wait when it can be read
local function wait(seconds, link)
  if coroutine.isyieldable() then
    coroutine.yield(seconds, link)
  else
    process.wait_for_input({ link }, seconds)
  end
end

---Gives the child some time to end by itself, then kills it and all that it started.
---@param link Link
---@param patience number seconds
---@return integer code its exit status, or the signal that ended it
---@return string? signal that signal's description
local function finish(link, patience)
  local deadline = clock.now() + patience
  while not link:has_ended() and clock.now() < deadline and not process.interruption() do
    wait(ENDING_SLICE_S)
  end
  link:kill()
  deadline = clock.now() + LONGEST_DEATH_S
  while not link:has_ended() and clock.now() < deadline do
    wait(ENDING_SLICE_S)
  end
  return link:close()
end

---@param link Link
---@return Child
local function child_at(link)
  return setmetatable({ channel = channel(link) }, Child)
end

---@param settings WorkerSettings
---@param launcher? Launcher
---@return Child
function children.start(settings, launcher)
  local link, problem = process.spawn("--worker", launcher)
  if not link then console.refuse("cannot start a worker process: %s", problem) end
  local child = child_at(assert(link))
  child:send(protocol.start(settings))
  return child
end

---How many forks are under way.
local forking = 0

---Has a template fork. The fork's parent exits at once, which makes it a child of this process.
---@param settings WorkerSettings
---@return Child? child nil if the template has ended
function Child:fork(settings)
  local link = self.channel.link:offer()
  if not link then return nil end
  local child, deadline = child_at(link), clock.now() + limits.TIMEOUT_S
  forking = forking + 1
  process.adopt_orphans(true)
  self:send(protocol.fork())
  local is_forked = self:receive(deadline).kind == "forked"
  forking = forking - 1
  process.adopt_orphans(forking > 0)
  local first = is_forked and child:receive(deadline)
  if not (first and first.kind == "forked" and link:adopt(first.body)) then return child:drop() end
  child:send(protocol.start(settings))
  return child
end

---A child that has gone is noticed by the next `receive`.
---@param message Message
function Child:send(message)
  self.channel:send(message)
end

---A script's source is sent only when it is another than the last.
---@param script PlannedScript
---@return ScriptFile?
function Child:file_of(script)
  local is_known = self.script == script
  self.script = script
  return not is_known and script.file or nil
end

---@param case PlannedCase
---@param variant integer
---@return CaseRequest
function Child:request_for(case, variant)
  return {
    file = self:file_of(case.benchmark.script),
    variant = variant,
    id = case.id,
    benchmark = case.benchmark.name,
    params = case.params,
  }
end

---@param link Link
---@return Loss
local function describe_death(link)
  local code, signal = finish(link, 1)
  local message = ("the worker process exited with status %d"):format(code)
  if signal then
    local hint = code == 9 and "; the system does that when host memory runs out" or ""
    message = ("the worker process died of signal %d (%s)%s"):format(code, signal, hint)
  end
  return { status = "crashed", message = message, signal = signal and code }
end

---Gives the next message. After one of the kind "lost" the child has ended.
---@param deadline number on supervisor.clock
---@return Message
function Child:receive(deadline)
  local link = self.channel.link
  while true do
    local left = deadline - clock.now()
    -- A process that the child has forked keeps the socket open after the child's end.
    local has_ended = link:has_ended()
    local message = self.channel:receive()
    if message and message.kind == "lost" then self:kill() end
    if message then return message end
    if message == nil or has_ended then return protocol.lost(describe_death(link)) end
    if left <= 0 or process.interruption() then
      self:kill()
      local status = left <= 0 and "timeout" or "interrupted"
      return protocol.lost { status = status, message = "timed out" }
    end
    wait(math.min(left, SLICE_S), link)
  end
end

---As `receive`, but it never waits, and leaves a lost child to the caller.
---@return Message?
function Child:poll()
  local message = self.channel:receive()
  if message == nil then return protocol.lost { status = "crashed", message = "it has gone" } end
  return message or nil
end

---@param paused boolean
function Child:pause(paused)
  self.channel.link:pause(paused)
end

---Kills it without waiting for its end.
function Child:drop()
  self.channel.link:close()
end

---Lets the child begin to close down, while the supervisor does something else.
function Child:dismiss()
  self.channel.link:hang_up()
end

---@return boolean clean false when it died on its way out, as it does when a sanitizer objects
function Child:stop()
  self:dismiss()
  local code, signal = finish(self.channel.link, CLEAN_EXIT_S)
  return code == 0 and not signal
end

function Child:kill()
  finish(self.channel.link, 0)
end

---Runs the jobs at once, each until it waits for its child, and returns when all have.
---@param jobs function[]
---@param on_idle fun(links: Link[]): number? called between waits; it may add to what ends the
---next, and give the seconds that it may last
function children.together(jobs, on_idle)
  local running = {}
  for i, job in ipairs(jobs) do
    running[i] = coroutine.create(job)
  end
  while #running > 0 do
    local waiting, links, shortest = {}, {}, SLICE_S
    for _, job in ipairs(running) do
      local ok, seconds, link = coroutine.resume(job)
      -- A refusal is a table, and must reach its handler as it is.
      if not ok then error(debug.traceback(job, seconds), 0) end
      if seconds then
        waiting[#waiting + 1] = job
        links[#links + 1] = link
        shortest = math.min(shortest, seconds)
      end
    end
    running = waiting
    shortest = math.min(shortest, on_idle(links) or shortest)
    if #running > 0 then process.wait_for_input(links, shortest) end
  end
end

return children
