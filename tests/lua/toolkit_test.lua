-- Finding NVRTC and its headers, in each layout, made of links to this machine's own toolkit.
local t = require "testing"

local UNSET = { "CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX" }

local function found(env)
  local said = t.command { t.real, "devices", env = env }.stdout
  return said:match "NVRTC (%d+)%.%d+: ([^\n]*)\n  headers: ([^\n]*)\n  CUB and libcu%+%+: ([^\n]*)"
end

local major, library, headers, cccl = found()

local SCRIPT = [[
benchmark "b" {
  setup = function()
    local source = "#include <mma.h>\n#include <cuda/std/climits>\n__global__ void k() {}"
    return { run = cuda.kernel { source = source, name = "k" }:bind { grid = 1 } }
  end,
}]]

-- Each entry is a link of its own, as package managers make them.
local LINK = [[
  set -e
  mkdir -p "$2" "$3" "$4" "$5"
  ln -s "$LIBRARY" "$2/libnvrtc.so.$1"
  ln -s "$CCCL/cuda" "$CCCL/nv" "$4" 2>/dev/null || ln -sf "$CCCL/cuda" "$HEADERS/nv" "$4"
  ln -s "$HEADERS/crt" "$5"
  ln -s "$HEADERS"/*.h "$HEADERS"/*.hpp "$3"
]]

local WHEELS, TARGET = "lib/python3.11/site-packages/nvidia/", "targets/x86_64-linux/"

for name, layout in pairs {
  toolkit = { "CUDA_HOME", "lib64", "include", "include/cccl", "include" },
  conda = {
    "CONDA_PREFIX", "lib", TARGET .. "include", TARGET .. "include", TARGET .. "include",
  },
  ["CUDA 13 wheels"] = {
    "VIRTUAL_ENV", WHEELS .. "cu13/lib",
    WHEELS .. "cu13/include", WHEELS .. "cu13/include/cccl", WHEELS .. "cu13/include",
  },
  ["CUDA 12 wheels"] = {
    "VIRTUAL_ENV", WHEELS .. "cuda_nvrtc/lib", WHEELS .. "cuda_runtime/include",
    WHEELS .. "cuda_cccl/include", WHEELS .. "cuda_nvcc/include",
  },
} do
  t.test("the toolkit is found as laid out by " .. name, function()
    local folder = t.folder { ["odd [name] {a,b}/s.lua"] = SCRIPT } .. "/odd [name] {a,b}"
    local made = t.command {
      "sh", "-c", LINK, "link", major, layout[2], layout[3], layout[4], layout[5],
      cwd = folder, env = { LIBRARY = library, HEADERS = headers, CCCL = cccl },
    }
    t.equal(made.status, 0, made.stderr)
    local env = {}
    for _, variable in ipairs(UNSET) do
      env[variable] = variable == layout[1] and folder or ""
    end
    local _, _, own_headers, own_cccl = found(env)
    t.contains(own_headers .. "$", "{a,b}/" .. layout[3] .. "$")
    t.contains(own_cccl .. "$", "{a,b}/" .. layout[4] .. "$")
    local ran = t.command { t.real, "check", "s.lua", "--no-skip", cwd = folder, env = env }
    t.equal(ran.status, 0, ran.stdout)
  end)
end

t.test("a lone link leads to its target's headers, past a library that does not load", function()
  local name = "libnvrtc.so." .. major
  local folder = t.folder { ["lib64/" .. name] = "not a library", ["lib/other"] = "" }
  t.command { "ln", "-s", library, folder .. "/lib/" .. name }
  t.equal({ found { CUDA_HOME = folder } }, { major, library, headers, cccl })
end)
