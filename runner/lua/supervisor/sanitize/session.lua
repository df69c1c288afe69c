-- One worker under one of compute-sanitizer's tools, which calls some cases and then ends. The tool
-- prints from another process and in its own time, so its log is whole only after that end.
local children = require "supervisor.children"
local console = require "common.console"
local log = require "supervisor.sanitize.log"
local protocol = require "protocol"
local record = require "results.record"
local workers = require "supervisor.workers"

local session = {}

---@class SanitizerTool
---@field name string
---@field flags string[]
---@field environment? string[] each as NAME=VALUE

---@class Session
---@field slots Slot[] the cases that it called
---@field outcomes Outcome[] of those
---@field others Slot[] that it did not reach, or that load other host code than its first
---@field has_stopped? boolean at the last of those, since something went wrong by then
---@field has_misfits? boolean one of `others` ran there in part, so a report may be about that case
---@field log SanitizerLog

---Libraries make calls that fail to find out what a card can do, and the runner checks its own.
---Python's imports can take longer than the tool would wait for the first use of CUDA.
local COMMON_FLAGS = {
  "--report-api-errors=no", "--launch-timeout=0", "--show-backtrace=device", "--print-limit=20",
}

---How many times its own time limit a case has under the tool.
local SLOWDOWN = 10

local MOST_REPORTS = 3

---@param current Lane
---@param tool SanitizerTool
---@param output file*
---@param has_python boolean
---@return Child
local function start(current, tool, output, has_python)
  local words = { assert(current.batch.sanitizer), "--tool=" .. tool.name }
  table.move(COMMON_FLAGS, 1, #COMMON_FLAGS, #words + 1, words)
  table.move(tool.flags, 1, #tool.flags, #words + 1, words)
  local settings = current:settings()
  settings.is_sanitized, settings.has_python = true, has_python
  local launcher = { words = words, environment = tool.environment or {}, output = output }
  return children.start(settings, launcher)
end

---@param output file*
---@return SanitizerLog
local function read(output)
  output:seek "set"
  return log.read(output:read "a")
end

---@param current Lane
---@param child Child
---@param slot Slot
---@param code string[]? of the worker's first case
---@return Outcome? outcome nil when the lane has to stop
local function call(current, child, slot, code)
  local request = child:request_for(slot.case, slot.variant)
  request.code = code
  child:send(protocol.measure(request))
  return (current:follow(child, slot.case, (SLOWDOWN - 1) * current.batch:timeout(slot.case)))
end

---As among the timed workers, the first case decides which host code the process has.
---@param current Lane
---@param tool SanitizerTool
---@param slots Slot[]
---@return Session? session nil when the lane has to stop
function session.run(current, tool, slots)
  local output <close>, problem = io.tmpfile()
  if not output then console.refuse("--sanitize cannot make a temporary file: %s", problem) end
  local has_python = slots[1][1] ~= nil and record.unpack(slots[1][1]).versions ~= nil
  local child, code = start(current, tool, output, has_python), nil
  local ran, is_over = { slots = {}, outcomes = {}, others = {} }, false
  for _, slot in ipairs(slots) do
    local outcome = not is_over and call(current, child, slot, code)
    if outcome == nil then return child:kill() end
    local fits = outcome and (not code or not outcome.unwelcome and #outcome.code == #code)
    table.insert(fits and ran.slots or ran.others, slot)
    if outcome then
      ran.outcomes[#ran.outcomes + 1] = fits and outcome or nil
      code = code or workers.keys_of(outcome.code)
      local has_failed = fits and outcome.record.status ~= "ok" or outcome.fatal
      ran.has_stopped = has_failed or read(output).findings[1] ~= nil
      ran.has_misfits = ran.has_misfits or not fits
      is_over = ran.has_stopped or outcome.is_spent
    end
  end
  child:stop()
  ran.log = read(output)
  return not current:must_stop() and ran or nil
end

---@param ran Session
---@return boolean
function session.is_clean(ran)
  return ran.log.is_clean and ran.outcomes[#ran.outcomes].record.status == "ok"
end

---@param ran Session that was not clean
---@return string words of the tool and of the last case
function session.describe(ran)
  local reports = ran.log.findings[1] and ran.log.findings or ran.log.complaints
  local lines = table.move(reports, 1, MOST_REPORTS, 1, {})
  if not ran.log.findings[1] then
    lines[#lines + 1] = ran.outcomes[#ran.outcomes].record.message
  end
  return lines[1] and table.concat(lines, "\n") or "it ended without saying that it found nothing"
end

return session
