-- `check` on code that was made for one architecture or another.
local t = require "testing"

local function check(folder, body, ...)
  local script = 'benchmark "b" { setup = function() %s return {} end }'
  t.write(folder .. "/s.lua", script:format(body))
  return t.command { t.real, "check", "s.lua", cwd = folder, ... }
end

-- The version of CUDA, times 100, that the rows of the newer architectures need.
local FIRST_CUDA = { sm_120 = 1209, sm_100a = 1209, sm_100f = 1209 }

local function made_by_nvrtc(source, arch)
  local major, minor = t.command { t.real, "devices" }.stdout:match "NVRTC (%d+)%.(%d+)"
  if 100 * major + minor < (FIRST_CUDA[arch] or 0) then t.skip "NVRTC is older than 12.9" end
  local folder = t.folder { ["k.cu"] = source }
  local body = ('cuda.kernel { file = "k.cu", name = "k", arch = %q }'):format(arch)
  local ran = check(folder, body, "--arch", arch, "--keep", ".")
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  local moved = t.command { "sh", "-c", "mv k.*.cubin k.cubin && mv k.*.ptx k.ptx", cwd = folder }
  t.equal(moved.status, 0, moved.stderr)
  return folder
end

-- Each row has a card, and the exit status for the cubin and for the PTX.
for arch, cards in pairs {
  sm_80 = { { "sm_75", 3, 3 }, { "sm_80", 0, 0 }, { "sm_89", 0, 0 }, { "sm_90", 3, 0 } },
  sm_120 = { { "sm_80", 3, 3 }, { "sm_121", 0, 0 } },
  sm_100a = { { "sm_100", 0, 0 }, { "sm_103", 3, 3 } },
  sm_100f = { { "sm_103", 0, 0 }, { "sm_120", 3, 3 } },
} do
  t.test(("code for %s passes only for the cards that would load it"):format(arch), function()
    local folder = made_by_nvrtc("__global__ void k() {}", arch)
    for _, card in ipairs(cards) do
      for i, file in ipairs { "k.cubin", "k.ptx" } do
        local body = ('cuda.kernel { file = %q, name = "k" }'):format(file)
        local ran = check(folder, body, "--arch", card[1])
        t.equal(ran.status, card[i + 1], file .. " on " .. card[1] .. "\n" .. ran.stdout)
        if ran.status ~= 0 then t.contains(ran.stdout, "another architecture than " .. card[1]) end
      end
    end
  end)
end

t.test("so does source that names its own, and a slip in --arch fails", function()
  local body = 'cuda.kernel { source = "__global__ void k() {}", name = "k", arch = %s }'
  t.equal(check(t.folder(), body:format '"sm_90a"', "--arch", "sm_80").status, 3)
  t.equal(check(t.folder(), body:format '"sm_100a"').status, 0, "no card is named")
  t.equal(check(t.folder(), body:format '"sm_90a"').status, 0)
  t.equal(check(t.folder(), body:format "nil", "--arch", "sm_99").status, 1)
end)

t.test("a cubin with over 4 KiB of parameters has their sizes", function()
  local source = 'struct Big { char bytes[20000]; };\n'
    .. 'extern "C" __global__ void k(float *out, Big big, short at) { *out = big.bytes[at]; }'
  local folder = made_by_nvrtc(source, "sm_90")
  local function bind(args)
    local body = 'cuda.kernel { file = "k.cubin", name = "k" }:bind { grid = 1, args = { %s } }'
    return check(folder, body:format(args)).stdout
  end
  t.contains(bind 'cuda.alloc("f32", 1), ("x"):rep(20000), 1', "1 ok")
  t.contains(bind "", "takes 3 arguments")
  t.contains(bind 'cuda.alloc("f32", 1), ("x"):rep(20000 - 16384), 1', "20000")
end)
