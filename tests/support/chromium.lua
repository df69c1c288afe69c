-- A headless Chromium with one tab, driven through its DevTools protocol over a pipe.
local json = require "gpubench.json"
local need = require "need"
local t = require "testing"

local Chromium = {}
Chromium.__index = Chromium

-- The browser reads messages on descriptor 3 and answers on 4, each ended by a zero byte. It exits
-- when its input ends. The time limit turns a page that hangs into a failure.
local START = [[
timeout 600 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
  --disable-background-networking --disable-component-update --disable-smooth-scrolling \
  --host-resolver-rules="MAP * ~NOTFOUND" \
  $([ "$(id -u)" = 0 ] && echo --no-sandbox) --user-data-dir=profile --remote-debugging-pipe \
  about:blank 3<&0 4>&1 </dev/null >log 2>&1 | stdbuf -oL tr '\0' '\n' >replies]]

-- Events are kept in `events`, in their order.
function Chromium:read()
  local line = self.replies:read "l"
  if not line then error("Chromium has gone:\n" .. t.read(self.folder .. "/log")) end
  local message = assert(json.decode(line))
  if message.method then table.insert(self.events, message) end
  return message
end

-- Sends a command to the tab, and gives its result.
function Chromium:send(method, params)
  self.sent = self.sent + 1
  local command = { id = self.sent, method = method, params = params, sessionId = self.tab }
  assert(self.commands:write(json.encode(command), "\0"))
  assert(self.commands:flush())
  local reply
  repeat
    reply = self:read()
  until reply.id == self.sent
  return reply.result or error(method .. ": " .. json.encode(reply.error))
end

-- Sends a command that loads a page, and waits until it has.
function Chromium:load(method, params)
  local seen = #self.events
  self:send(method, params)
  repeat
    seen = seen + 1
    while not self.events[seen] do
      self:read()
    end
  until self.events[seen].method == "Page.loadEventFired"
end

function Chromium:close()
  self.commands:close()
  self.replies:close()
end

return function()
  need.program "chromium"
  local self = setmetatable({ folder = t.folder(), sent = 0, events = {} }, Chromium)
  t.equal(t.command { "mkfifo", "replies", cwd = self.folder }.status, 0)
  self.commands = assert(io.popen(("cd %s && %s"):format(t.quote(self.folder), START), "w"))
  self.replies = assert(io.open(self.folder .. "/replies"))
  local target = self:send("Target.createTarget", { url = "about:blank" }).targetId
  self.tab = self:send("Target.attachToTarget", { targetId = target, flatten = true }).sessionId
  self:send "Page.enable"
  self:send("Emulation.setFocusEmulationEnabled", { enabled = true })
  return self
end
