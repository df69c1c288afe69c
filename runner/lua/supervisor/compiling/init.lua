-- The workers that compile ahead of the lanes. None starts until a lane meets a source that the
-- cache lacks, and they stop once they find no more, so a warm cache costs nothing.
local children = require "supervisor.children"
local clock = require "supervisor.clock"
local limits = require "common.limits"
local place = require "supervisor.compiling.place"
local protocol = require "protocol"

local compiling = {}

---A lane's k-th next case and its variant; nothing past the last that is known.
---@alias Upcoming fun(k: integer): PlannedCase?, integer?

---What the compilers need to know to work ahead of one lane.
---@class Lookahead
---@field upcoming? Upcoming
---@field arch? string of its card
---@field wants_pause? boolean its case is timing the host
---@field had_compilers? boolean a compiler has been at work during its present case

---@class Task
---@field case PlannedCase
---@field variant integer
---@field due number when to try it next; math.huge while a worker has it, and once it is done
---@field delay number

---@class CompilerWorker
---@field child Child
---@field arch string
---@field task? Task
---@field deadline? number

---@class Compilers
---@field batch Batch
---@field cache? table for the settings of every worker
---@field lanes Lookahead[]
---@field workers CompilerWorker[]
---@field tasks table<string, table<PlannedCase, Task>> by architecture and variant
---@field room integer how many workers there may be by now
---@field credit integer how many more cases to try without finding anything to compile
---@field losses integer
---@field paused_at? number
local Compilers = {}
Compilers.__index = Compilers

local CREDIT, REACH = 64, 256
local FIRST_DELAY_S, LONGEST_DELAY_S = 0.1, 2

---After so many compilers have hung or crashed, no more start. The lanes report such scripts.
local MOST_LOSSES = 8

---@param batch Batch
---@return Compilers
function compiling.new(batch)
  local self = { batch = batch, cache = place(batch.options), lanes = {}, workers = {}, tasks = {} }
  self.room, self.credit, self.losses = 0, 0, 0
  return setmetatable(self, Compilers)
end

---@return Lookahead
function Compilers:add_lane()
  table.insert(self.lanes, {})
  return self.lanes[#self.lanes]
end

---A worker has begun to compile. Each such source makes room for two more workers.
---@param lookahead Lookahead? if it is a lane's
---@param arch string empty for a shader
function Compilers:note_miss(lookahead, arch)
  if lookahead then
    lookahead.arch = arch ~= "" and arch or lookahead.arch or limits.DEFAULT_ARCH
  end
  self.credit = CREDIT
  self.room = math.min(self.room + 2, (self.batch.options.jobs or 1) - 1)
end

---The compilers are paused for as long as any lane wants that.
---@param lookahead Lookahead
---@param wants_pause boolean
---@return boolean were_at_work since the last call for that lane
function Compilers:set_paused(lookahead, wants_pause)
  lookahead.wants_pause = wants_pause
  local must_pause = false
  for _, lane in ipairs(self.lanes) do
    must_pause = must_pause or lane.wants_pause == true
  end
  if must_pause ~= (self.paused_at ~= nil) then
    local paused_s = self.paused_at and clock.now() - self.paused_at or 0
    for _, worker in ipairs(self.workers) do
      worker.child:pause(must_pause)
      worker.deadline = worker.deadline and worker.deadline + paused_s
    end
    self.paused_at = must_pause and clock.now() or nil
  end
  local were_at_work = lookahead.had_compilers == true
  lookahead.had_compilers = nil
  return were_at_work
end

---Handles the messages that the worker has sent.
---@param worker CompilerWorker
---@return boolean is_alive
function Compilers:hear(worker)
  while worker.task do
    local task, message = worker.task, worker.child:poll()
    ---@cast task Task
    if not message then return clock.now() < worker.deadline end
    if message.kind == "lost" then return false end
    if message.kind == "compiling" then
      self:note_miss(nil, message.body)
    elseif message.kind == "preparing" then
      worker.deadline = clock.now() + (self.batch.options.build_timeout or limits.BUILD_S)
    elseif message.kind == "prepared" then
      worker.deadline = clock.now() + self.batch:timeout(task.case)
    elseif message.kind == "compiled" then
      task.due = message.body and clock.now() + task.delay or math.huge
      task.delay = math.min(2 * task.delay, LONGEST_DELAY_S)
      worker.task = nil
    end
  end
  return true
end

---@param arch string
---@return CompilerWorker?
function Compilers:free_worker(arch)
  for _, worker in ipairs(self.workers) do
    if not worker.task and worker.arch == arch then return worker end
  end
  for i, worker in ipairs(#self.workers >= self.room and self.workers or {}) do
    if not worker.task then
      table.remove(self.workers, i).child:drop()
      break
    end
  end
  if #self.workers >= self.room then return nil end
  local settings =
    { job = "compiler", options = self.batch.options, arch = arch, cache = self.cache }
  table.insert(self.workers, { child = children.start(settings), arch = arch })
  return self.workers[#self.workers]
end

---@param worker CompilerWorker
---@param task Task
function Compilers:assign(worker, task)
  worker.task, worker.deadline = task, clock.now() + self.batch:timeout(task.case)
  task.due = math.huge
  worker.child:send(protocol.compile(worker.child:request_for(task.case, task.variant)))
end

---@param lookahead Lookahead
function Compilers:hand_out(lookahead)
  local now = clock.now()
  for k = 1, REACH do
    local case, variant = lookahead.upcoming(k)
    if not case then return end
    local key = lookahead.arch .. " " .. variant
    self.tasks[key] = self.tasks[key] or {}
    local task = self.tasks[key][case]
    if not task and self.credit == 0 then return end
    if not task or task.due <= now then
      local worker = self:free_worker(lookahead.arch)
      if not worker then return end
      self.credit = self.credit - (task and 0 or 1)
      self.tasks[key][case] = task or { case = case, variant = variant, delay = FIRST_DELAY_S }
      self:assign(worker, self.tasks[key][case])
    end
  end
end

---Call it between waits.
---@param links Link[] receives those that are worth waiting for
function Compilers:attend(links)
  if self.paused_at or self.room == 0 or not self.cache then return end
  for i = #self.workers, 1, -1 do
    if not self:hear(self.workers[i]) then
      table.remove(self.workers, i).child:drop()
      self.losses = self.losses + 1
    end
  end
  for _, lookahead in ipairs(self.losses < MOST_LOSSES and self.lanes or {}) do
    if lookahead.arch and lookahead.upcoming then self:hand_out(lookahead) end
  end
  for _, worker in ipairs(self.workers) do
    for _, lookahead in ipairs(worker.task and self.lanes or {}) do
      lookahead.had_compilers = true
    end
    links[#links + 1] = worker.task and worker.child.channel.link or nil
  end
end

function Compilers:__close()
  for _, worker in ipairs(self.workers) do
    worker.child:drop()
  end
  self.workers, self.room = {}, 0
end

return compiling
