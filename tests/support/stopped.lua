-- The supervisor of `stopped`: its clock moves only by the seconds that `spend` leaves in a file.
local process = require "gpubench.process"

local PATH = assert(os.getenv "SPEND_FILE")
local now = 0

package.loaded["supervisor.clock"] = {
  now = function() return now end,
  suspensions = function() return 0 end,
}

-- Takes one step each time that the supervisor has nothing to do. Between the steps the supervisor
-- first handles the messages that were sent before `spend`, and then looks at its deadlines.
local step = coroutine.wrap(function()
  while true do
    local file <close> = io.open(PATH)
    coroutine.yield()
    if file then
      now = now + file:read "n"
      coroutine.yield()
      os.remove(PATH)
    end
  end
end)

local wait_for_input = process.wait_for_input

function process.wait_for_input(links, seconds)
  step()
  return wait_for_input(links, math.min(seconds, 0.02))
end

return require "main"
