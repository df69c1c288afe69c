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

local format, next, type = string.format, next, type

---How each key is written, since the same keys come in message after message.
---@type table<any, string>
local key_texts = {}

---@param key any
---@return string text in the short form `name=` where Lua allows it, as that is faster to read
local function key_text(key)
  -- Loading it tells a name from a reserved word, such as "repeat".
  local is_name = type(key) == "string" and key:find "^[%a_]+$" and load("local " .. key)
  key_texts[key] = is_name and key .. "=" or format("[%q]=", key)
  return key_texts[key]
end

---Every case's record passes through here, so it avoids a call for each plain value.
---@param value table
---@param out string[]
---@param count integer of the pieces in `out`
---@return integer count
local function serialise(value, out, count)
  local position = 1
  count = count + 1
  out[count] = getmetatable(value) == ARRAY and value[1] == nil and "array{" or "{"
  for key, item in next, value do
    if key == position then
      position = position + 1
    else
      count = count + 1
      out[count] = key_texts[key] or key_text(key)
    end
    if type(item) == "table" then
      count = serialise(item, out, count)
    else
      count = count + 1
      out[count] = format("%q,", item)
    end
  end
  out[count + 1] = "},"
  return count + 1
end

---@param message Message
---@return true? sent nil when the other end has gone
function Channel:send(message)
  local out = {}
  serialise(message, out, 0)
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
