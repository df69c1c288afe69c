-- Under the oldest CUDA 12 that there is, beside this machine's CUDA 13. `make test-oldest` names
-- its folder, and a program that was built against its headers.
local json = require "gpubench.json"
local need = require "need"
local t = require "testing"

local OLD, BUILT = assert(os.getenv "OLD_CUDA"), assert(os.getenv "OLD_PROGRAM")

local function version_under(env)
  return t.command { t.real, "devices", env = env }.stdout:match "NVRTC (%d+%.%d+)"
end

local old, new = version_under { CUDA_HOME = OLD }, version_under {}

t.test("the two toolkits are found", function()
  t.equal({ old:match "^%d+", new:match "^%d+" }, { "12", "13" })
end)

-- Those are what `--trust` and tests/lua cover, and a choice that the recipe itself rules out.
local OWN_SKIPS = { "which needs %-%-trust$", "all of a block's registers$" }

local function skips_of(said)
  local reasons = {}
  for id, reason in said:gmatch "skipped +(%S+)[^\n]*\n +([^\n]*)" do
    local is_own = reason:find(OWN_SKIPS[1]) or reason:find(OWN_SKIPS[2])
    if not is_own then reasons[id:match "^[^/]*/[^/]*/?[^/]*"] = reason:match ": (.*)" or reason end
  end
  return reasons
end

local function check_bundled(program, env)
  local ran = t.command { program, "check", env = env }
  t.equal(ran.status, 0, ran.stdout)
  local said = ran.stdout:gsub("warning [^\n]*\n +the reference [^\n]* needs %-%-trust\n", "")
  t.equal((said .. ran.stderr):match "[^\n]*warning[^\n]*", nil)
  assert(tonumber(ran.stdout:match "(%d+) ok") > 250, ran.stdout)
  return skips_of(ran.stdout)
end

t.test("every bundled script passes check under 13", function()
  t.equal(check_bundled(t.real, {}), {})
end)

t.test("and under 12, built against its headers, but for CUB", function()
  local skips = check_bundled(BUILT, { CUDA_HOME = OLD })
  t.contains(skips["reduction/sum/kernel=cub"], "only in a toolkit newer than this one")
  skips["reduction/sum/kernel=cub"] = nil
  t.equal(skips, {})
end)

t.test("its headers and ours give no warning about each other", function()
  local script = t.source .. "/kernels/written.lua"
  local ran = t.command { BUILT, "check", script, env = { CUDA_HOME = OLD } }
  assert(tonumber(ran.stdout:match "(%d+) ok") >= 8, ran.stdout)
  t.equal(ran.stderr:match "[^\n]*warning[^\n]*", nil)
end)

local function figures_under(env)
  local folder = t.folder {
    ["figures.cu"] = t.read(t.source .. "/kernels/figures.cu"),
    ["figures.lua"] = t.read(t.source .. "/kernels/figures.lua"),
  }
  local ran = t.command {
    t.sim, "run", "figures.lua", "--once", "--axis", "form=nvrtc", "--format", "json",
    cwd = folder, env = env,
  }
  t.equal(ran.status, 0, ran.stdout)
  return json.decode(ran.stdout).cases[1].kernels
end

for _, arch in ipairs { "sm_80", "sm_90" } do
  t.test("its cubins give the same shared memory and barriers, for " .. arch, function()
    local got = figures_under { CUDA_HOME = OLD, SIM_ARCH = arch }
    local wanted = figures_under { SIM_ARCH = arch }
    t.equal(got[5].shared_bytes, 40000)
    for i = 1, 7 do
      t.equal(got[i].shared_bytes, wanted[i].shared_bytes, got[i].name)
      t.equal(got[i].occupancy, wanted[i].occupancy, got[i].name)
    end
    assert(got[9].spill_bytes > 0 and got[9].local_bytes > 0 and got[9].registers == 64)
  end)
end

local KERNEL = [[
benchmark "b" { setup = function()
  local data = cuda.alloc("f32", 64):fill "normal"
  local kernel = cuda.kernel { source = "__global__ void k(float *x) {}", name = "k" }
  return { run = kernel:bind { grid = 1, args = { data } } }
end }]]

local function toolkits_of(ran)
  t.all_ok(ran)
  local toolkits = {}
  for i, device in ipairs(ran.results.devices) do
    toolkits[i] = device.toolkit
  end
  return toolkits
end

t.test("a Volta card gets CUDA 12 though 13 comes first, and Hopper beside it gets 13", function()
  local env = { CUDA_HOME = os.getenv "CUDA_HOME" or "/usr/local/cuda", CONDA_PREFIX = OLD }
  env.SIM_DEVICES, env.SIM_SECOND_CC = 2, 70
  local ran = t.run(t.sim, KERNEL, { "--device=all", "--max-time=0.01", env = env })
  t.equal(toolkits_of(ran), { new, old })
  -- That rests on what the process that lists the cards says of each one's toolkit.
  local words = { "run", "s.lua", "--out=r.json", "--resume", "--device=all", "--max-time=0.01" }
  local again = t.command { t.sim, cwd = ran.folder, env = env, table.unpack(words) }
  t.contains(again.stderr, "2 kept, 0 to measure")
end)

t.test("a Blackwell card gets CUDA 13 though an older one comes first", function()
  local env = { CUDA_HOME = OLD, SIM_ARCH = "sm_120" }
  t.equal(toolkits_of(t.run(t.sim, KERNEL, { "--max-time=0.01", env = env })), { new })
end)

t.test("a card that no toolkit here has is skipped, with the reason", function()
  if need.has_library "libnvrtc.so.12" then t.skip "CUDA 12 is installed" end
  local folder = t.folder { ["s.lua"] = KERNEL }
  for arch, reason in pairs {
    sm_70 = "libnvrtc of CUDA 12, the last that has sm_70, was not found",
    sm_101 = ("NVRTC %s cannot compile for sm_101"):format(new),
  } do
    local ran = t.command { t.real, "check", "s.lua", "--arch", arch, cwd = folder }
    t.equal(ran.status, 3, ran.stdout)
    t.contains(ran.stdout, reason)
  end
end)
