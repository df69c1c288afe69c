-- For a case with `inputs` and `outputs`: looks at every call. A result is known by the digests of
-- the inputs and outputs, so `check` is called only for one that it has not yet passed.
local contrast = require "worker.case.contrast"
local operands = require "worker.case.operands"
local process = require "gpubench.process"
local units = require "common.units"
local verify = require "gpubench.verify"

---@class Witness
---@field result SetupResult
---@field call_check function
---@field inputs userdata[]
---@field buffers userdata[] of the outputs
---@field functions table[] the bound ones among them
---@field returned any[] the buffers that those gave in the latest call
---@field calls integer
---@field is_pending boolean whether the latest call has yet to be looked at
---@field before Summary[]? of the inputs, unless they may have changed since
---@field passed table<string, true>
---@field refill? fun(set: integer)
---@field set integer of the data; 0 is the script's own
---@field is_checking boolean
local Witness = {}
Witness.__index = Witness

---Work that is wrong one time in fifty escapes 300 calls once in 400 runs. Long work gets fewer.
local ENOUGH_CALLS, FEW_CALLS = 300, 64
local SECONDS_FOR_ENOUGH, SECONDS_FOR_FEW = 0.1, 2

local LEAST_NEW_SETS = 2

---@param lists userdata[][]
---@return userdata[]
local function joined(lists)
  local all = {}
  for _, list in ipairs(lists) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---Adds the buffers in what a function returned to `buffers`, and the rest to `words`.
---@param value any
---@param buffers userdata[]
---@param words any[]
local function gather(value, buffers, words)
  if type(value) == "table" then
    for _, item in pairs(value) do
      gather(item, buffers, words)
    end
  elseif (verify.describe(value) or {}).bytes then
    buffers[#buffers + 1] = value
  else
    words[#words + 1] = type(value) == "userdata" and tostring(value) or ("%q"):format(value)
  end
end

---An allocator gives the next call the same memory, with the right answer still in it.
function Witness:poison_outputs()
  local own = {}
  for _, buffer in ipairs(self.returned) do
    if not operands.touches(self.inputs, buffer) then own[#own + 1] = buffer end
  end
  -- So that a warm cache holds what a call would have left there.
  local beside = self.result.cache == "warm" and self.inputs or {}
  verify.poison(joined { beside, self.buffers, own }, #beside)
  for _, buffer in ipairs(self.returned) do
    buffer:free()
  end
  self.returned = {}
end

---Stands in for `reset`.
function Witness:before_call()
  self:inspect()
  self:poison_outputs()
  if self.result.reset then
    self.result.reset()
    self.before = nil
  end
  self.before = self.before or verify.read(self.inputs)
  self.calls, self.is_pending = self.calls + 1, true
end

---@param found Summary[] of the inputs, and more
function Witness:require_unchanged(found)
  for i, input in ipairs(self.inputs) do
    if found[i].digest ~= self.before[i].digest then
      local name = operands.name(self.result, input)
      local which = self.calls > 1 and (" (call %d)"):format(self.calls) or ""
      error(("%s changed during the call%s"):format(name, which), 0)
    end
  end
end

function Witness:check()
  self.is_checking = true
  verify.begin_check()
  self.call_check()
  self.is_checking = false
  self.before = nil
  -- An array that the check still holds would make the next call allocate another.
  if self.functions[1] then collectgarbage() end
end

---Looks at the latest call, unless that has been done.
function Witness:inspect()
  if not self.is_pending then return end
  self.is_pending = false
  local words = {}
  for _, bound in ipairs(self.functions) do
    gather(bound:result(), self.returned, words)
  end
  local found = verify.read(joined { self.inputs, self.buffers, self.returned })
  self:require_unchanged(found)
  for _, contents in ipairs(found) do
    words[#words + 1] = contents.digest
  end
  local key = table.concat(words, " ")
  if not self.passed[key] then self:check() end
  self.passed[key] = true
end

---@param call fun(): number
function Witness:see_enough(call)
  local began = process.now()
  while self.calls < ENOUGH_CALLS do
    local limit = self.calls < FEW_CALLS and SECONDS_FOR_FEW or SECONDS_FOR_ENOUGH
    if process.now() - began >= limit then return end
    call()
  end
end

---@param set integer
function Witness:use_data(set)
  self.refill(set)
  self.set, self.before = set, nil
end

---@param call fun(): number times one more call, and inspects it
---@param usual number its seconds so far
---@param offset number of the timer's in those
---@return string? problem
function Witness:try_new_data(call, usual, offset)
  if not self.refill then return nil end
  local function treated()
    self:use_data(self.set + 1)
    return call()
  end
  local function control()
    self:use_data(self.set)
    return call()
  end
  local slow, fast = contrast.slower { usual = usual, treated = treated, control = control }
  while self.set < LEAST_NEW_SETS do
    treated()
  end
  -- For `metrics`, which may read the buffers.
  self:use_data(0)
  call()
  if not slow then return nil end
  local form = "a call takes %s on new data, and %s on data that it has seen"
  return form:format(units.time(slow - offset), units.time(math.max(fast - offset, 0)))
end

---@param wrong Mismatch
---@return string? name of the output that it lies in
---@return integer? element in that
function Witness:locate(wrong)
  for i, output in ipairs(joined { self.buffers, self.returned }) do
    local extent = assert(verify.describe(output))
    local byte = wrong.first + wrong.at * wrong.size - extent.first
    if extent.space == wrong.space and byte >= 0 and byte < extent.bytes then
      local name = i <= #self.buffers and operands.name(self.result, output) or "its result"
      return name, byte // extent.size
    end
  end
end

---@return string? context of an error that was raised meanwhile
function Witness:context()
  if not self.is_checking or self.calls == 1 then return nil end
  local call = ("call %d%s"):format(self.calls, self.set > 0 and ", on new data," or "")
  local wrong = verify.mismatch()
  local name, element
  if wrong then
    name, element = self:locate(wrong)
  end
  if not wrong or not name then return call .. " failed the check" end
  local form = wrong.count == 1 and "%s wrote %s of %s, at %d" or "%s wrote %s of %s, from %d"
  return form:format(call, units.count(wrong.count, "wrong element"), name, element)
end

---@param result SetupResult with outputs
---@param call_check function
---@param is_timed boolean
---@return Witness
return function(result, call_check, is_timed)
  local self = setmetatable({
    result = result,
    call_check = call_check,
    inputs = joined { result.inputs or {} },
    buffers = {},
    functions = {},
    returned = {},
    passed = {},
    calls = 0,
    set = 0,
  }, Witness)
  for _, output in ipairs(result.outputs) do
    table.insert(verify.describe(output).bytes and self.buffers or self.functions, output)
  end
  self.refill = is_timed and verify.refiller(self.inputs) or nil
  return self
end
