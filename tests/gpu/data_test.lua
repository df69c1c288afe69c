local t = require "testing"

for _, api in ipairs { "cuda", "pinned", "vulkan" } do
  t.gpu_test("data conforms in " .. api .. " buffers", function()
    local script = t.read(t.source .. "/conformance/data.lua")
    local ran = t.run(t.real, script, { "--filter", "*api=" .. api .. "*" })
    if api == "vulkan" and ran.status == 3 then t.skip(ran.cases[1].message) end
    t.all_ok(ran)
  end)
end
