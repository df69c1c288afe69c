-- The worker that starts the drivers to see what is there.
return function()
  return function()
    return { backends = require("worker.case").devices() }
  end
end
