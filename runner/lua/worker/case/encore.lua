-- For every case: after the timing, what the first call wrote over poison is poisoned again, and
-- one more call must fill it, in about the usual time.
local contrast = require "worker.case.contrast"
local operands = require "worker.case.operands"
local units = require "common.units"
local verify = require "gpubench.verify"

---A stretch of poison in one buffer.
---@class Blank
---@field first integer
---@field bytes integer
---@field digest? integer after the first call
---@field left? integer how much poison that call left

---Its tables have weak keys, so that a buffer which the script drops is still collected.
---@class Encore
---@field result SetupResult
---@field blanks table<userdata, Blank>
---@field poison table<userdata, integer> in each buffer before the first call
---@field suspects string? the buffers that are poisoned at this moment, in words
local Encore = {}
Encore.__index = Encore

local WEAK = { __mode = "k" }

---Less than this, within other data, may be data too: a few -1s.
local LEAST_PART_BYTES = 256

---Work may take turns among its buffers.
local MOST_CALLS_TO_FILL = 16

local MOST_NAMES = 3

---@param set table<userdata, any>
---@return userdata[] buffers those that are not freed, oldest first
local function usable(set)
  local list, allocations = {}, verify.allocations()
  for buffer in pairs(set) do
    if not verify.describe(buffer).problem then list[#list + 1] = buffer end
  end
  table.sort(list, function(a, b) return allocations[a].order < allocations[b].order end)
  return list
end

---@param buffers userdata[]
---@return userdata[] views
function Encore:parts(buffers)
  local views = {}
  for i, buffer in ipairs(buffers) do
    views[i] = verify.part(buffer, self.blanks[buffer].first, self.blanks[buffer].bytes)
  end
  return views
end

---Call it between `reset` and `run`.
function Encore:before_first_call()
  local buffers, outputs = {}, self.result.outputs or {}
  for _, buffer in ipairs(usable(verify.allocations())) do
    if not operands.touches(outputs, buffer) then buffers[#buffers + 1] = buffer end
  end
  for i, found in ipairs(verify.read(buffers)) do
    local buffer, bytes = buffers[i], found.past - found.first
    local least = math.min(LEAST_PART_BYTES, verify.describe(buffer).bytes)
    self.poison[buffer] = found.poison
    if found.poison == bytes and bytes >= least then
      self.blanks[buffer] = { first = found.first, bytes = bytes }
    end
  end
end

function Encore:after_first_call()
  local buffers = usable(self.blanks)
  for i, found in ipairs(verify.read(self:parts(buffers))) do
    local blank = self.blanks[buffers[i]]
    blank.digest, blank.left = found.digest, found.poison
  end
end

---What `check` writes, such as its reference, says nothing of `run`.
function Encore:after_check()
  local unwritten = {}
  for _, buffer in ipairs(usable(self.blanks)) do
    local blank = self.blanks[buffer]
    if blank.left == blank.bytes then unwritten[#unwritten + 1] = buffer end
  end
  for i, found in ipairs(verify.read(self:parts(unwritten))) do
    if found.poison < self.blanks[unwritten[i]].bytes then self.blanks[unwritten[i]] = nil end
  end
end

---What has changed since the first call is state that later calls work on, and is left alone. So is
---everything, if they wrote where the first call did not.
---@return userdata[] buffers that still hold what the first call wrote
function Encore:settled()
  local buffers, settled = usable(self.blanks), {}
  for i, found in ipairs(verify.read(self:parts(buffers))) do
    local blank = self.blanks[buffers[i]]
    local was_written = blank.left < blank.bytes
    if not was_written and found.poison < blank.bytes then return {} end
    if was_written and found.digest == blank.digest then settled[#settled + 1] = buffers[i] end
  end
  return settled
end

---Work that writes only some of a buffer may not choose the same part each time.
---@param buffers userdata[]
---@return userdata? buffer one that is not filled again
---@return integer? bytes that it lacks
function Encore:unfilled(buffers)
  for i, found in ipairs(verify.read(self:parts(buffers))) do
    local blank = self.blanks[buffers[i]]
    local lacking = found.poison - blank.left
    local excused = blank.left > 0 and (blank.bytes - blank.left) // 2 or 0
    if lacking > excused then return buffers[i], lacking end
  end
end

---Whether the work has carried poison elsewhere, as it does where two buffers swap their roles.
---@param poisoned userdata[]
---@return boolean
function Encore:has_spread(poisoned)
  for _, buffer in ipairs(poisoned) do
    self.poison[buffer] = nil
  end
  local others = usable(self.poison)
  for i, found in ipairs(verify.read(others)) do
    if found.poison > self.poison[others[i]] then return true end
  end
  return false
end

---@param buffer userdata
---@return string
function Encore:name(buffer)
  local place = verify.allocations()[buffer].place:gsub(": ?$", "")
  return operands.name(self.result, buffer) or ("the buffer made at " .. place)
end

---@param buffer userdata
---@param lacking integer bytes
---@return string
function Encore:left_unwritten(buffer, lacking)
  local size = verify.describe(buffer).size
  local elements = units.count((lacking + size - 1) // size, "element")
  local form = "the first call wrote %s, but with it poisoned again, later calls left %s unwritten"
  return form:format(self:name(buffer), elements)
end

---@param call fun(): number times one more call
---@param usual number its seconds so far
---@param offset number of the timer's in those
---@return string? problem
function Encore:play(call, usual, offset)
  local buffers = self:settled()
  if #buffers == 0 then return nil end
  local parts, names = self:parts(buffers), {}
  for i, buffer in ipairs(buffers) do
    names[i] = self:name(buffer)
  end
  local unfilled, lacking
  local function treated()
    verify.poison(parts)
    for _ = 1, MOST_CALLS_TO_FILL do
      local seconds = call()
      unfilled, lacking = self:unfilled(buffers)
      if not unfilled then return seconds end
    end
  end
  local function control()
    verify.rewrite(parts)
    local seconds = call()
    verify.read(parts)
    return seconds
  end
  local suspects = table.concat(names, " and ", 1, math.min(#names, MOST_NAMES))
  self.suspects = suspects
  local slow, fast = contrast.slower { usual = usual, treated = treated, control = control }
  self.suspects = nil
  if unfilled and not self:has_spread(buffers) then
    return self:left_unwritten(unfilled, assert(lacking))
  end
  if not slow then return nil end
  local form = "a call takes %s with %s poisoned again, and %s while the last result is there"
  return form:format(units.time(slow - offset), suspects, units.time(math.max(fast - offset, 0)))
end

---@param result SetupResult
---@return Encore
return function(result)
  local blanks, poison = setmetatable({}, WEAK), setmetatable({}, WEAK)
  return setmetatable({ result = result, blanks = blanks, poison = poison }, Encore)
end
