-- One worker under one of compute-sanitizer's tools, which calls some cases and then ends. The tool
-- prints from another process and in its own time, so its log is whole only after that end.
local children = require "supervisor.children"
local console = require "common.console"
local json = require "gpubench.json"
local log = require "supervisor.sanitize.log"
local protocol = require "protocol"

local session = {}

---@class SanitizerTool
---@field name string
---@field flags string[]
---@field environment? string[] each as NAME=VALUE

---@class Session
---@field outcomes Outcome[] of the first cases
---@field has_stopped? boolean at the last of those, since something went wrong by then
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
---@return Child
local function start(current, tool, output)
  local words = { assert(current.batch.sanitizer), "--tool=" .. tool.name }
  table.move(COMMON_FLAGS, 1, #COMMON_FLAGS, #words + 1, words)
  table.move(tool.flags, 1, #tool.flags, #words + 1, words)
  local settings = current:settings()
  settings.is_sanitized = true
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
---@param tool SanitizerTool
---@param slots Slot[]
---@return Session? session nil when the lane has to stop
function session.run(current, tool, slots)
  local output <close>, problem = io.tmpfile()
  if not output then console.refuse("--sanitize cannot make a temporary file: %s", problem) end
  local child, outcomes, has_stopped = start(current, tool, output), {}, false
  for i, slot in ipairs(slots) do
    child:send(protocol.measure(child:request_for(slot.case, slot.variant)))
    local more_s = (SLOWDOWN - 1) * current.batch:timeout(slot.case)
    local outcome = current:follow(child, slot.case, more_s)
    if not outcome then return child:kill() end
    outcomes[i] = outcome
    has_stopped = outcome.status ~= "ok" or outcome.fatal or read(output).findings[1] ~= nil
    if has_stopped then break end
  end
  child:stop()
  if current:must_stop() then return nil end
  return { outcomes = outcomes, has_stopped = has_stopped, log = read(output) }
end

---@param ran Session
---@return boolean
function session.is_clean(ran)
  return ran.log.is_clean and ran.outcomes[#ran.outcomes].status == "ok"
end

---@param ran Session that was not clean
---@return string words of the tool and of the last case
function session.describe(ran)
  local reports = ran.log.findings[1] and ran.log.findings or ran.log.complaints
  local lines = table.move(reports, 1, MOST_REPORTS, 1, {})
  if not ran.log.findings[1] then
    lines[#lines + 1] = json.decode(ran.outcomes[#ran.outcomes].fields).message
  end
  return lines[1] and table.concat(lines, "\n") or "it ended without saying that it found nothing"
end

return session
