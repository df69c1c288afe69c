-- Runs scripts on lavapipe, under the validation layers.
local need = require "need"
local t = require "testing"

local vulkan_runs = {}

local driver = t.command { "sh", "-c", "ls /usr/share/vulkan/icd.d/lvp_icd*" }.stdout:match "[^\n]+"

-- Hides any card, so that lavapipe is device 0.
function vulkan_runs.environment(more)
  need.vulkan_build()
  if not driver then t.skip "lavapipe is not installed" end
  local env = {
    CUDA_VISIBLE_DEVICES = "",
    VK_ICD_FILENAMES = driver,
    VK_DRIVER_FILES = driver,
    VK_INSTANCE_LAYERS = "VK_LAYER_KHRONOS_validation",
    VK_LAYER_ENABLES = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    VK_LOADER_DEBUG = "layer",
    MESA_SHADER_CACHE_DISABLE = "true",
    LSAN_OPTIONS = ("print_suppressions=0:suppressions='%s/support/leaks.supp'"):format(t.source),
  }
  for name, value in pairs(more or {}) do
    env[name] = value
  end
  return env
end

-- Like t.run, but fails unless the layers were loaded and had nothing to say.
function vulkan_runs.run(source, more, program)
  more = more or {}
  more.env = vulkan_runs.environment(more.env)
  local ran = t.run(program or t.real, source, more)
  t.contains(ran.stderr, 'Insert instance layer "VK_LAYER_KHRONOS_validation"')
  local said = (ran.stdout .. ran.stderr):match "[^\n]*Validation [EWP][^\n]*"
  assert(not said, said)
  assert(not ran.stderr:find "did not end cleanly", ran.stderr)
  return ran
end

-- The arguments and the text for running a script of tests/wgsl/.
function vulkan_runs.shader_tests(name)
  local library = t.read(t.source .. "/wgsl/lib/programs.lua")
  return t.read(t.source .. "/wgsl/" .. name .. ".lua"),
    { files = { ["lib/programs.lua"] = library } }
end

-- A heavy dispatch runs just before each tiny one: in `reset`, so that it is not timed.
vulkan_runs.TINY_AFTER_HEAVY = [[
local SPIN = [=[
  @group(0) @binding(0) var<storage, read_write> out: array<f32>;
  var<push_constant> turns: u32;
  @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = out[id.x];
    for (var i = 0u; i < turns; i++) { x = sin(x); }
    out[id.x] = x;
  }]=]
benchmark "b" { axes = { timed = { "heavy", "tiny" } }, setup = function(p)
  local kernel = vulkan.kernel { source = SPIN, language = "wgsl" }
  local out = vulkan.alloc("f32", 1024):fill(1)
  local heavy = kernel:bind { threads = #out, args = { out, 30000 } }
  local tiny = kernel:bind { threads = 1, args = { out, 1 } }
  local run = p.timed == "tiny" and tiny or heavy
  return { cache = "warm", reset = function() heavy() end, run = run }
end }]]

return vulkan_runs
