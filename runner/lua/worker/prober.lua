-- The worker that starts the drivers to see what is there.
local protocol = require "protocol"

return function()
  return function()
    return protocol.surveyed(require("worker.case").devices())
  end
end
