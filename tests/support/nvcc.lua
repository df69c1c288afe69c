-- A folder with tests/kernels/signatures.* and what nvcc makes of it.
local t = require "testing"

local folders = {}

return function(arch)
  if folders[arch] then return folders[arch] end
  local path = (os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/bin:" .. os.getenv "PATH"
  local env = { PATH = path }
  if t.command { "nvcc", "--version", env = env }.status ~= 0 then t.skip "no nvcc" end
  local folder = t.folder {
    ["signatures.cu"] = t.read(t.source .. "/kernels/signatures.cu"),
    ["signatures.lua"] = t.read(t.source .. "/kernels/signatures.lua"),
  }
  for _, step in ipairs { { "-ptx", "signatures.cu" }, { "-cubin", "signatures.ptx" } } do
    local ran = t.command { "nvcc", "-arch=" .. arch, step[1], step[2], cwd = folder, env = env }
    t.equal(ran.status, 0, ran.stderr)
  end
  folders[arch] = folder
  return folder
end
