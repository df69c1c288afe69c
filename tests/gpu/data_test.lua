local need = require "need"
local t = require "testing"

for name, apis in pairs { data = { "cuda", "pinned", "vulkan" }, tensors = { "cuda", "vulkan" } } do
  for _, api in ipairs(apis) do
    t.gpu_test(("%s.lua conforms in %s buffers"):format(name, api), function()
      if api == "vulkan" then need.vulkan_on_card() end
      local script = t.read(("%s/conformance/%s.lua"):format(t.source, name))
      local ran = t.run(t.real, script, { "--filter", "*api=" .. api .. "*" })
      t.all_ok(ran)
    end)
  end
end
