-- Messages between the supervisor and a child. A message is a table of plain values, sent as one
-- line of Lua's literal syntax, which unlike JSON carries any bytes: scripts and paths need that.
local json = require "gpubench.json"

---@class Channel
---@field link Link
---@field pieces string[] the start of a line that has not ended yet
---@field chunk string
---@field position integer of the first unread byte in `chunk`
local Channel = {}
Channel.__index = Channel

---An empty list keeps its json.array mark, or a result file would show it as an object.
local ARRAY, GLOBALS = getmetatable(json.array()), { array = json.array }

---@param value any
---@param out string[]
local function serialise(value, out)
  if type(value) ~= "table" then
    out[#out + 1] = ("%q,"):format(value)
    return
  end
  local length = #value
  out[#out + 1] = length == 0 and getmetatable(value) == ARRAY and "array{" or "{"
  for i = 1, length do
    serialise(value[i], out)
  end
  for key, item in next, value do
    if math.type(key) ~= "integer" or key < 1 or key > length then
      out[#out + 1] = ("[%q]="):format(key)
      serialise(item, out)
    end
  end
  out[#out + 1] = "},"
end

---@param message table
---@return true? sent nil when the other end has gone
function Channel:send(message)
  local out = {}
  serialise(message, out)
  local line = table.concat(out)
  -- %q writes a line break as a backslash and a real line break.
  if line:find("\n", 1, true) then line = line:gsub("\n", "n") end
  return self.link:write(line .. "\n")
end

---@param wait? boolean
---@return table|false|nil message false when none has arrived yet, nil when the other end has gone
function Channel:receive(wait)
  while true do
    local stop = self.chunk:find("\n", self.position, true)
    self.pieces[#self.pieces + 1] = self.chunk:sub(self.position, stop)
    if stop then
      local line = table.concat(self.pieces)
      self.pieces, self.position = {}, stop + 1
      local chunk = load("return " .. line .. "nil", "=message", "t", GLOBALS)
      return chunk and chunk()
    end
    local bytes = self.link:read(wait)
    self.chunk, self.position = bytes or "", 1
    if not bytes then return nil end
    if bytes == "" and not wait then return false end
  end
end

---@param link Link
---@return Channel
return function(link)
  return setmetatable({ link = link, pieces = {}, chunk = "", position = 1 }, Channel)
end
