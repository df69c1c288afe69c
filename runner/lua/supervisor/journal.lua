-- The journal beside a run's first output: one JSON line for each finished measurement, written at
-- once, so that even kill -9 loses nothing that had finished. It is locked while a run has it.
local console = require "common.console"
local files = require "gpubench.files"
local json = require "gpubench.json"
local outputs = require "common.outputs"
local process = require "gpubench.process"

local journal = {}

---@class Journal
---@field path string
---@field output string
---@field file file*
---@field synced number when the disk last had everything
---@field was_complete boolean whether the run that last had it finished
---@field earlier? { path: string, file: file* } that run's journal, where it was set aside
local Journal = {}
Journal.__index = Journal

local FORMAT, VERSION = "gpubench-journal", 1
local HEADER = json.encode { format = FORMAT, version = VERSION } .. "\n"
local COMPLETE = json.encode { complete = true } .. "\n"

---A killed process loses nothing. This bounds what a power cut loses, at little cost for a case.
local SYNC_PERIOD_S = 2

---@param path string
---@param output string
---@return file*
local function open_locked(path, output)
  local file, problem = io.open(path, "a+b")
  if not file then console.refuse("cannot write the journal %s", problem) end
  local locked, lock_problem = files.lock(assert(file), "try")
  if locked == false then
    console.refuse("another run is writing %s: %s is locked", output, path)
  end
  if not locked then console.note("cannot lock %s (%s); going on without", path, lock_problem) end
  return assert(file)
end

---@param path string
---@return boolean
local function begins_as_journal(path)
  local file <close> = io.open(path, "rb")
  return (file and file:read(#HEADER + 3) or ""):find(FORMAT, 1, true) ~= nil
end

---@param path string
---@return string aside
local function set_aside(path)
  local aside, problem = outputs.set_aside(path)
  return aside or console.refuse("%s", problem) --[[@as string]]
end

---@param output string
---@return Journal
function journal.open(output)
  local path = output .. ".journal"
  if files.is_link(path) and not begins_as_journal(path) then
    console.note("%s was a link, and not to a journal; it is now %s", path, set_aside(path))
  end
  if files.kind(path) == "other" then
    console.refuse("the journal %s is not a regular file", path)
  end
  local file = open_locked(path, output)
  file:seek("set", math.max(file:seek "end" - #COMPLETE, 0))
  return setmetatable({
    path = path,
    output = output,
    file = file,
    synced = process.now(),
    was_complete = file:read "a" == COMPLETE,
  }, Journal)
end

---@param line string
---@return boolean? done
---@return string? message
function Journal:write(line)
  ---@type any, string?
  local done, problem = self.file:write(line)
  if done then
    done, problem = self.file:flush()
  end
  if done and process.now() - self.synced > SYNC_PERIOD_S then
    done, problem = files.sync(self.file)
    self.synced = process.now()
  end
  return done and true, not done and ("cannot write %s: %s"):format(self.path, problem) or nil
end

---Cuts the journal to a length, and gives an empty one its header.
---@param length integer
function Journal:cut(length)
  local done, problem = files.truncate(self.file, length)
  self.file:seek "end"
  if done and length == 0 then
    done, problem = self:write(HEADER)
  end
  if not done then console.refuse("%s", problem) end
end

---Starts afresh. What an earlier run measured is set aside, since --resume is easily forgotten. The
---file is renamed and never emptied, so a link to it, or its link's target, is left as it was.
function Journal:restart()
  self.file:seek "set"
  local start = self.file:read(#HEADER + 1) or ""
  if start ~= "" and start ~= HEADER then
    -- It stays open and locked, or a run that has just opened it would write to it there.
    self.earlier = { path = set_aside(self.path), file = self.file }
    self.file = open_locked(self.path, self.output)
    if not self.was_complete then
      local note = "starting afresh, without --resume; the unfinished journal is now %s"
      console.note(note, self.earlier.path)
    end
  end
  self:cut(0)
end

---@param file file*
---@return table<string, true>
local function keys_in(file)
  local keys = {}
  file:seek "set"
  for line in file:lines() do
    keys[line:match '"key":"(%x+)"' or ""] = true
  end
  return keys
end

---Deletes the journal of an earlier run that finished, if this one has finished all its cases too,
---and otherwise says how to get that run back.
---@param finished boolean
function Journal:review_earlier(finished)
  local earlier = self.earlier
  if not earlier then return end
  local superseded = finished and self.was_complete
  local own = superseded and keys_in(self.file) or {}
  for key in pairs(superseded and keys_in(earlier.file) or {}) do
    superseded = superseded and own[key]
  end
  if superseded then
    os.remove(earlier.path)
  else
    local note = "to get the earlier run back, rename %s to %s and repeat its command with --resume"
    console.note(note, earlier.path, self.path)
  end
end

---Visits each entry. A torn last line is cut off, and a damaged one is passed over.
---@param visit fun(entry: JournalEntry)
function Journal:replay(visit)
  self.file:seek "set"
  local length = 0
  for line in self.file:lines "L" do
    local is_torn = line:sub(-1) ~= "\n"
    if is_torn and (length > 0 or HEADER:sub(1, #line) == line) then break end
    local entry = json.decode(line:match "^\xef\xbb\xbf(.*)" or line)
    entry = type(entry) == "table" and entry or {}
    if length == 0 and (is_torn or entry.format ~= FORMAT) then
      console.refuse("%s is not a gpubench journal; move it away, or leave out --resume", self.path)
    elseif length == 0 and entry.version ~= VERSION then
      console.refuse("%s is of version %s, and needs a newer gpubench", self.path, entry.version)
    end
    if type(entry.fields) == "table" then visit(entry) end
    length = length + #line
  end
  self:cut(length)
end

---@param entry table
---@param record PackedRecord which becomes the entry's `fields`
---@return boolean? done
---@return string? message
function Journal:append(entry, record)
  return self:write(json.encode(entry):sub(1, -2) .. ',"fields":' .. record .. "}\n")
end

---Notes that the outputs hold all of it.
function Journal:mark_complete()
  self:write(COMPLETE)
end

function Journal:__close()
  self.file:close()
  if self.earlier then self.earlier.file:close() end
end

return journal
