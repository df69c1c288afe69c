-- The worker that starts the drivers to list the devices.
local protocol = require "protocol"

return function()
  ---@param question CounterQuestion?
  return function(question)
    if not question then return protocol.surveyed(require("worker.case").devices()) end
    local catalog = require "worker.explain.catalog"
    local device, names = question.device, question.names
    return protocol.surveyed(names and catalog.vet(device, names) or catalog.list(device))
  end
end
