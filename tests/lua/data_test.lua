-- Shapes, normal numbers and conversions, on everything that needs no card.
local t = require "testing"
local vulkan_runs = require "vulkan_runs"

local SCRIPT = t.read(t.source .. "/conformance/data.lua")

t.test("data conforms on the host and the simulated card", function()
  local places = { "--filter", "*api=host*", "--filter", "*api=pinned*", "--filter", "*api=cuda*" }
  t.all_ok(t.run(t.sim, SCRIPT, places))
end)

t.test("data conforms on Vulkan", function()
  t.all_ok(vulkan_runs.run(SCRIPT, { "--filter", "*api=vulkan*" }))
end)

t.test("the kernels for normal numbers compile under check", function()
  local folder = t.folder {
    ["s.lua"] = [[benchmark "b" { setup = function()
      cuda.alloc("f32", 64):fill("normal"):reshape(8, 8):convert "bf16"
      return {}
    end }]],
  }
  local ran = t.command { t.real, "check", "s.lua", cwd = folder }
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
end)
