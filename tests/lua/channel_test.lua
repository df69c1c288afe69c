local channel = require "protocol.channel"
local json = require "gpubench.json"
local t = require "testing"

-- A link that hands back what was written, in pieces of any size.
local function loopback()
  local held = ""
  return channel {
    write = function(_, bytes)
      held = held .. bytes
    end,
    read = function()
      local piece = held:sub(1, math.random(1, 40))
      held = held:sub(#piece + 1)
      return piece
    end,
  }
end

local function random_bytes()
  local bytes = {}
  for i = 1, math.random(0, 12) do
    bytes[i] = math.random(2) == 1 and math.random(0, 255) or ('\n\r\\"n1\0'):byte(math.random(7))
  end
  return string.char(table.unpack(bytes))
end

local function random_value(depth)
  local scalars =
    { random_bytes(), math.random(0), math.random() * 1e-7, false, math.mininteger, math.huge }
  if depth == 0 or depth < 3 and math.random(2) == 1 then return scalars[math.random(#scalars)] end
  local value = {}
  for i = 1, math.random(0, 4) do
    value[math.random(2) == 1 and i or random_bytes()] = random_value(depth - 1)
  end
  return value
end

t.test("any bytes and numbers arrive as they were sent, however the stream is cut", function()
  math.randomseed(4)
  local line = loopback()
  for _ = 1, 300 do
    local first, second = { random_value(3) }, { body = random_value(3) }
    line:send(first)
    line:send(second)
    t.equal({ line:receive(), line:receive(), line:receive() }, { first, second, false })
  end
end)

t.test("a reserved word can be a key, and an empty list stays a list", function()
  local line = loopback()
  line:send { ["repeat"] = 2, list = json.array(), object = {} }
  t.equal(json.encode(line:receive(true)), '{"list":[],"object":{},"repeat":2}')
end)
