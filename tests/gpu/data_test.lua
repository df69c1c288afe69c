local t = require "testing"

for name, apis in pairs { data = { "cuda", "pinned", "vulkan" }, tensors = { "cuda", "vulkan" } } do
  for _, api in ipairs(apis) do
    t.gpu_test(("%s.lua conforms in %s buffers"):format(name, api), function()
      local script = t.read(("%s/conformance/%s.lua"):format(t.source, name))
      local ran = t.run(t.real, script, { "--filter", "*api=" .. api .. "*" })
      if api == "vulkan" and ran.status == 3 then t.skip(ran.cases[1].message) end
      t.all_ok(ran)
    end)
  end
end
