-- --sanitize: once the planned rounds are over, calls each CUDA case under compute-sanitizer's
-- tools, in workers of their own. A case passes only if every tool says that it found nothing.
local compiling = require "supervisor.compiling"
local console = require "common.console"
local devices = require "supervisor.devices"
local json = require "gpubench.json"
local lane = require "supervisor.lane"
local progress = require "supervisor.progress"
local records = require "results.record"
local resume = require "supervisor.resume"
local session = require "supervisor.sanitize.session"

local sanitize = {}

---The number under which the journal keeps what the tools said of a slot.
local ROUND = 0

---Without padding, a stray access often lands in the next buffer, which is allowed.
local PADDING = { "--padding=4096" }

---PyTorch's pool would hide the end of each tensor. Its graphs cannot do without the pool.
local MEMCHECK =
  { name = "memcheck", flags = PADDING, environment = { "PYTORCH_NO_CUDA_MEMORY_CACHING=1" } }
local MEMCHECK_WITH_POOL = { name = "memcheck", flags = PADDING }
local RACECHECK = { name = "racecheck", flags = {} }
local TOOLS = { MEMCHECK, RACECHECK }

local TRIAL_SOURCE = 'benchmark "trial" { setup = function() cuda.alloc("f32", 1):fill "random" '
  .. "cuda.sync() return {} end }"

---@param device integer
---@return Slot slot of a harmless case, which shows whether a tool works on the device
local function trial_slot(device)
  local script = { file = { name = "sanitize", path = "--sanitize", source = TRIAL_SOURCE } }
  local benchmark = { name = "trial", place = "--sanitize", script = script }
  local case = { id = "sanitize/trial", params = {}, benchmark = benchmark }
  return { case = case, device = device, variant = 1, last_round = 1 }
end

---@param index integer
---@return boolean
local function has_cuda(index)
  for _, facts in ipairs(devices.all()) do
    if facts.index == index and facts.backend == "cuda" then return true end
  end
  return false
end

---Refuses the run, before anything is measured or written, unless the tools work on its devices.
---@param batch Batch
---@param program string compute-sanitizer's path
function sanitize.prepare(batch, program)
  for _, index in ipairs(batch.indexes) do
    if not has_cuda(index) then
      console.refuse("--sanitize needs CUDA, which has no device %d here", index)
    end
  end
  batch.sanitizer = program
  local display <close> = progress.new(batch, function() return "trying compute-sanitizer" end)
  local compilers <close> = compiling.new(batch)
  lane.each(lane.all(batch, display, compilers), function(current)
    for _, tool in ipairs(TOOLS) do
      local ran = session.run(current, tool, { trial_slot(current.device) })
      if ran and not session.is_clean(ran) then
        local form = "--sanitize: %s (%s) does not work on device %d, so nothing was measured:\n%s"
        console.refuse(form, program, tool.name, current.device, session.describe(ran))
      end
    end
  end)
end

---@alias OnVerdict fun(slot: Slot, ran: Session, outcome: Outcome)

---Splits the slots into ever smaller sessions, until each slot was in a clean one or ran alone.
---@param current Lane
---@param tool SanitizerTool
---@param slots Slot[]
---@param on_verdict OnVerdict
---@return boolean done false when the lane has to stop
local function examine(current, tool, slots, on_verdict)
  local groups = { slots[1] and slots }
  local function add(list, first, last)
    groups[#groups + 1] = first <= last and table.move(list, first, last, 1, {}) or nil
  end
  while groups[1] do
    local ran = session.run(current, tool, table.remove(groups))
    if not ran then return false end
    local count = #ran.slots
    add(ran.others, 1, #ran.others)
    if session.is_clean(ran) or count == 1 and not ran.has_misfits then
      for i, slot in ipairs(ran.slots) do
        on_verdict(slot, ran, ran.outcomes[i])
      end
    else
      -- The case at which it stopped is probably at fault. A late report may be about any case.
      local cut = ran.has_stopped and count - 1 or count // 2
      add(ran.slots, cut + 1, count)
      add(ran.slots, 1, cut)
    end
  end
  return true
end

---@param slot Slot
---@param tool SanitizerTool
---@param ran Session
---@return string? message nil if the case passed
local function failure_of(slot, tool, ran)
  if session.is_clean(ran) then return nil end
  local form = ran.log.findings[1] and "%s: compute-sanitizer's %s found:\n%s"
    or "%s: compute-sanitizer's %s could not check this case:\n%s"
  return form:format(slot.case.benchmark.place, tool.name, session.describe(ran))
end

---@param current Lane
---@param slots Slot[]
---@param conclude fun(slot: Slot, outcome: Outcome, failure: string?, is_final: boolean)
local function examine_with_each(current, slots, conclude)
  local waiting = { [MEMCHECK] = slots, [MEMCHECK_WITH_POOL] = {}, [RACECHECK] = {} }
  for _, tool in ipairs { MEMCHECK, MEMCHECK_WITH_POOL, RACECHECK } do
    local done = examine(current, tool, waiting[tool], function(slot, ran, outcome)
      local failure, has_findings = failure_of(slot, tool, ran), ran.log.findings[1] ~= nil
      local may_need_pool = current.batch.options.trust and outcome.record.status ~= "timeout"
      if not failure and tool ~= RACECHECK then
        table.insert(waiting[RACECHECK], slot)
      elseif failure and not has_findings and tool == MEMCHECK and may_need_pool then
        table.insert(waiting[MEMCHECK_WITH_POOL], slot)
      else
        conclude(slot, outcome, failure, has_findings or not failure)
      end
    end)
    if not done then return end
  end
end

---@param slot Slot
---@return boolean
local function is_due(slot)
  if slot.sanitizing or not slot[1] then return false end
  local record = records.unpack(slot[#slot])
  return record.status == "ok" and record.backend == "cuda"
end

---@param lanes Lane[]
---@param keep Keep
function sanitize.all(lanes, keep)
  local batch, display, due = lanes[1].batch, lanes[1].display, {}
  for _, slot in ipairs(batch.slots) do
    due[#due + 1] = is_due(slot) and slot or nil
  end
  batch.left = #due
  function display.status() return ("sanitizing, %d of %d"):format(#due - batch.left, #due) end
  lane.each(lanes, function(current)
    local own = {}
    for _, slot in ipairs(due) do
      own[#own + 1] = slot.device == current.device and slot or nil
    end
    current:retire()
    examine_with_each(current, own, function(slot, outcome, failure, is_final)
      slot.sanitizing = failure and records.failure("failed", failure)
        or { status = "ok", warnings = json.array() }
      outcome.record = slot.sanitizing
      batch.inputs:add(slot, outcome.reads)
      batch.left, batch.done = batch.left - 1, batch.done + 1
      if is_final then keep(slot, ROUND, outcome) end
    end)
  end)
  display.status = nil
end

---Takes over the passes and findings of an earlier run that are still valid.
---@param ledger Ledger
function sanitize.restore(ledger)
  local slots = {}
  for _, slot in ipairs(ledger.batch.slots) do
    slots[resume.key(slot)] = slot
  end
  ledger.journal:replay(function(entry)
    local slot = entry.round == ROUND and resume.is_whole(entry) and slots[entry.key]
    if slot and ledger:outcome(slot, entry) then slot.sanitizing = entry.fields end
  end)
end

return sanitize
