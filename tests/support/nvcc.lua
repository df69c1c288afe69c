-- A folder with tests/kernels/NAME.*, by default signatures.*, and what nvcc makes of it.
local need = require "need"
local t = require "testing"

local folders = {}

return function(arch, name)
  name = name or "signatures"
  if folders[arch .. name] then return folders[arch .. name] end
  need.program "nvcc"
  local env = need.TOOLS
  local folder = t.folder {
    [name .. ".cu"] = t.read(t.source .. "/kernels/" .. name .. ".cu"),
    [name .. ".lua"] = t.read(t.source .. "/kernels/" .. name .. ".lua"),
  }
  for _, step in ipairs { { "-ptx", name .. ".cu" }, { "-cubin", name .. ".ptx" } } do
    local ran = t.command { "nvcc", "-arch=" .. arch, step[1], step[2], cwd = folder, env = env }
    t.equal(ran.status, 0, ran.stderr)
  end
  folders[arch .. name] = folder
  return folder
end
