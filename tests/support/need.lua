-- The preconditions of tests. Each skips the calling test where something is missing, and finds
-- that out without the feature under test, so that a broken feature fails and never skips.
local t = require "testing"

local need = {}

local TOOLKIT = os.getenv "CUDA_HOME" or "/usr/local/cuda"

-- The environment in which the toolkit's programs are found by name.
need.TOOLS = { PATH = TOOLKIT .. "/bin:" .. os.getenv "PATH" }

local answers = {}

-- Whether a line of shell succeeds. Each line is run once.
local function succeeds(line)
  if answers[line] == nil then
    answers[line] = t.command { "sh", "-c", line, env = need.TOOLS }.status == 0
  end
  return answers[line]
end

function need.checkout()
  if not t.tree then t.skip "no checkout" end
end

function need.program(name)
  if not succeeds("command -v " .. name) then t.skip("no " .. name) end
end

-- Whether the dynamic loader or a toolkit in a usual place has the shared library.
function need.has_library(name)
  local folders = t.quote(TOOLKIT) .. " /usr/local/cuda* /opt/cuda"
  local list = "/sbin/ldconfig -p; find -H %s $(echo $LD_LIBRARY_PATH | tr : ' ') -name 'lib*'"
  return succeeds(("(%s) | grep -qF /%s"):format(list:format(folders), name))
end

function need.library(name)
  if not need.has_library(name) then t.skip("no " .. name) end
end

function need.packages(python, ...)
  for _, name in ipairs { ... } do
    local probe = ("import importlib.util as u; exit(not u.find_spec(%q))"):format(name)
    if not succeeds(python .. " -c " .. t.quote(probe)) then t.skip("no " .. name) end
  end
end

-- Only a build with Vulkan embeds LPeg, for the WGSL translator.
need.HAS_VULKAN = package.preload.lpeg ~= nil

function need.vulkan_build()
  if not need.HAS_VULKAN then t.skip "built without Vulkan" end
end

function need.vulkan_on_card()
  need.vulkan_build()
  need.library "libvulkan.so.1"
  local manifests = "/etc/vulkan/icd.d /usr/share/vulkan/icd.d $VK_ICD_FILENAMES $VK_DRIVER_FILES"
  if not succeeds("grep -rqs nvidia " .. manifests) then t.skip "no Vulkan driver for the card" end
end

function need.compute_capability(least)
  local cc = t.command { t.real, "devices" }.stdout:match "sm_(%d+)"
  if tonumber(cc) < least then t.skip("the card is older than sm_" .. least) end
end

function need.card_to_itself()
  need.program "nvidia-smi"
  local listed = t.command { "nvidia-smi", "--query-compute-apps=pid", "--format=csv,noheader" }
  if listed.stdout:find "%d" then t.skip "another process is using the card" end
end

-- Skips unless one of NVIDIA's tools works on a small CUDA program that does not involve gpubench.
local function tool_works(tool, options, refusal)
  need.program "nvcc"
  need.program(tool)
  local source = "__global__ void k() {}\n"
    .. "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }"
  local build = ("echo '%s' > probe.cu && nvcc -arch=native probe.cu -o probe"):format(source)
  assert(succeeds(build), "nvcc cannot build a small program")
  if not succeeds(("%s %s ./probe"):format(tool, options)) then t.skip(refusal) end
end

function need.counters()
  need.library "libcupti.so"
  local options = "--clock-control none --metrics sm__inst_executed.sum"
  tool_works("ncu", options, "the card's counters may not be read")
end

function need.sanitizer()
  tool_works("compute-sanitizer", "--error-exitcode 1", "compute-sanitizer refuses the card")
end

return need
