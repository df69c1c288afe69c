local t = require "testing"
local vulkan_runs = require "vulkan_runs"

for _, name in ipairs { "expressions", "programs", "memory", "long" } do
  t.test(
    "translated shaders compute what Lua does: " .. name,
    function() t.all_ok(vulkan_runs.run(vulkan_runs.shader_tests(name))) end
  )
end
