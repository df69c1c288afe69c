-- The harness itself: which skips it lets pass.
local t = require "testing"

local function harness(...)
  local folder = t.folder {
    ["a_test.lua"] = 'local t = require "testing" t.test("a", function() t.skip "no card" end)',
  }
  local words = { "env", ... }
  local command = { t.sim, "--lua", t.source .. "/support/harness.lua", folder .. "/a_test.lua" }
  return t.command(table.move(command, 1, #command, #words + 1, words))
end

t.test("a skip passes with its reason, unless EXPECTED_SKIPS leaves that reason out", function()
  for _, setting in ipairs { "--unset=EXPECTED_SKIPS", "EXPECTED_SKIPS=no nvcc,no card" } do
    local ran = harness(setting)
    t.equal(ran.status, 0, ran.stdout)
    t.contains(ran.stdout, "1 skipped: no card\n")
  end
  for _, setting in ipairs { "EXPECTED_SKIPS=", "EXPECTED_SKIPS=no cards" } do
    local ran = harness(setting)
    t.equal(ran.status, 1, ran.stdout)
    t.contains(ran.stdout, "does not list: no card")
  end
end)
