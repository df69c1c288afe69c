-- The journal beside a run's first output: one JSON line for each finished measurement, written at
-- once, so that even kill -9 loses nothing that had finished. It is locked while a run has it.
local console = require "common.console"
local files = require "gpubench.files"
local json = require "gpubench.json"
local process = require "gpubench.process"

local journal = {}

---@class Journal
---@field path string
---@field file file*
---@field synced number when the disk last had everything
local Journal = {}
Journal.__index = Journal

local FORMAT, VERSION = "gpubench-journal", 1
local HEADER = json.encode { format = FORMAT, version = VERSION } .. "\n"
local COMPLETE = json.encode { complete = true } .. "\n"

---A killed process loses nothing. This bounds what a power cut loses, at little cost for a case.
local SYNC_PERIOD_S = 2

---@param output string
---@return Journal
function journal.open(output)
  local path = output .. ".journal"
  if files.kind(path) == "other" then
    console.refuse("the journal %s is not a regular file", path)
  end
  local file, problem = io.open(path, "a+b")
  if not file then console.refuse("cannot write the journal %s", problem) end
  local locked, lock_problem = files.lock(assert(file), "try")
  if locked == false then
    console.refuse("another run is writing %s: %s is locked", output, path)
  end
  if not locked then console.note("cannot lock %s (%s); going on without", path, lock_problem) end
  return setmetatable({ path = path, file = file, synced = process.now() }, Journal)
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

---Starts afresh. An unfinished run's entries are set aside: --resume is easily forgotten.
function Journal:restart()
  local size = self.file:seek "end"
  self.file:seek("set", math.max(size - #COMPLETE, 0))
  if size > #HEADER and self.file:read "a" ~= COMPLETE then
    self.file:seek "set"
    local done, problem = require("common.outputs").write(self.path .. ".old", self.file:read "a")
    if not done then console.refuse("%s", problem) end
    local note = "starting afresh, without --resume; the unfinished journal is now %s.old"
    console.note(note, self.path)
  end
  self:cut(0)
end

---Visits each entry. A torn last line is cut off, and a damaged one is passed over.
---@param visit fun(entry: table)
function Journal:replay(visit)
  self.file:seek "set"
  local length = 0
  for line in self.file:lines "L" do
    if line:sub(-1) ~= "\n" then break end
    local entry = json.decode(line:match "^\xef\xbb\xbf(.*)" or line)
    entry = type(entry) == "table" and entry or {}
    if length == 0 and entry.format ~= FORMAT then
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
---@param fields string JSON, which becomes the entry's `fields`
---@return boolean? done
---@return string? message
function Journal:append(entry, fields)
  return self:write(json.encode(entry):sub(1, -2) .. ',"fields":' .. fields .. "}\n")
end

---Notes that the outputs hold all of it.
function Journal:mark_complete()
  self:write(COMPLETE)
end

function Journal:__close()
  self.file:close()
end

return journal
