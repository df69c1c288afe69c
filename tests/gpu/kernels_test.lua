local t = require "testing"

local function all_pass(script, count)
  local ran = t.command { t.real, "run", script, "--once", "--no-skip", "--format", "json" }
  t.equal(ran.status, 0, ran.stdout)
  t.equal(select(2, ran.stdout:gsub('"checked": ?true', "")), count)
end

t.gpu_test("kernels as people write them give the right answer", function()
  all_pass(t.source .. "/kernels/written.lua", 11)
end)

t.gpu_test("arguments arrive alike in source, PTX and a cubin", function()
  all_pass(require "nvcc" "native" .. "/signatures.lua", 15)
end)
