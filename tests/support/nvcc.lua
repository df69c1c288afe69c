-- A folder with tests/kernels/signatures.* and what nvcc makes of it, for the tests of compiled code.
local t = require "testing"

local folders = {}

return function(arch)
  if folders[arch] then return folders[arch] end
  local path = (os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/bin:" .. os.getenv "PATH"
  if t.command { "nvcc", "--version", env = { PATH = path } }.status ~= 0 then t.skip "no nvcc" end
  local folder = t.folder {
    ["signatures.cu"] = t.read(t.source .. "/kernels/signatures.cu"),
    ["signatures.lua"] = t.read(t.source .. "/kernels/signatures.lua"),
  }
  for _, step in ipairs { { "-ptx", "signatures.cu" }, { "-cubin", "signatures.ptx" } } do
    local words = { "nvcc", "-arch=" .. arch, step[1], step[2], cwd = folder, env = { PATH = path } }
    local ran = t.command(words)
    t.equal(ran.status, 0, ran.stderr)
  end
  folders[arch] = folder
  return folder
end
