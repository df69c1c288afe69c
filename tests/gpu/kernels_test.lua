local json = require "gpubench.json"
local nvcc = require "nvcc"
local t = require "testing"

local function all_pass(script, count)
  local ran = t.command { t.real, "run", script, "--once", "--no-skip", "--format", "json" }
  t.equal(ran.status, 0, ran.stdout)
  local cases = json.decode(ran.stdout).cases
  t.equal(#cases, count)
  for _, case in ipairs(cases) do
    t.equal(case.checked, true, case.id)
  end
end

t.gpu_test("kernels as people write them give the right answer", function()
  all_pass(t.source .. "/kernels/written.lua", 11)
end)

t.gpu_test("arguments arrive alike in source, PTX and a cubin", function()
  local arch = t.command { t.real, "devices" }.stdout:match "sm_%d+"
  all_pass(nvcc(arch) .. "/signatures.lua", 15)
end)
