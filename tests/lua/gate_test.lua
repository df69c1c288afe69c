-- What stands behind the gate and in which order, on the simulated card and on lavapipe.
local awkward = require "awkward"
local t = require "testing"
local vulkan_runs = require "vulkan_runs"

local ORDER = awkward.PRELUDE
  .. [[
benchmark "b" {
  axes = { cache = { "cold", "warm" }, own_stream = { false, true } },
  setup = function(p)
    local clear = cuda.kernel { source = 'extern "C" __global__ void clear() {}', name = "clear" }
    local run, calls = spin(1, p.own_stream and cuda.stream() or nil), 0
    return {
      cache = p.cache,
      reset = clear:bind { grid = 1 },
      run = function() calls = calls + 1; run() end,
      check = function() calls = 0; cuda.sim {} end,
      metrics = function() return { log = cuda.sim_log(), calls = calls } end,
    }
  end,
}]]

t.test("a cold sample is flushed after reset and before its first stamp, on its stream", function()
  for _, case in ipairs(t.all_ok(t.run(t.sim, ORDER, { "--max-time", "1e-9" }))) do
    local log = case.metrics.log:gsub("(hold@%d+ )(.-)(gpubench_flush)", function(hold, rest, flush)
      local is_padding = rest:gsub("gpubench_pause@%d+ ", "", 3) == ""
      return is_padding and hold .. flush
    end)
    local stream = log:match "spin@(%d+)"
    t.equal(stream ~= log:match "clear@(%d+)", case.params.own_stream, case.id)
    local flush = case.params.cache == "cold" and "gpubench_flush@N " or ""
    local sample = ("hold@N " .. flush .. "event@N spin@N event@N "):gsub("N", stream)
    t.equal({ select(2, log:gsub("clear@%d+ " .. sample, "")), case.metrics.calls }, { 3, 3 }, log)
    t.contains(log, (sample:gsub("spin", "gpubench_idle")), "the reference")
  end
end)

t.test("CUDA's gate holds 500 operations and no more", function()
  local cases = t.all_ok(t.run(t.sim, awkward.PRELUDE .. [[
    benchmark "b" {
      axes = { launches = { 500, 501 } },
      setup = function(p) return { run = times(p.launches, spin(0)) } end,
    }]], { "--max-time", "1e-9" }))
  t.equal({ cases[1].time.gated, cases[2].time.gated }, { true, false })
  t.contains(cases[2].warnings[1], "over 500 operations")
end)

t.test("Vulkan's gate holds any number of dispatches, but not a wait", function()
  local cases = t.all_ok(vulkan_runs.run([=[
    benchmark "b" {
      axes = { work = { { dispatches = 600, waits = false }, { dispatches = 1, waits = true } } },
      setup = function(p)
        local count = vulkan.alloc("u32", 1)
        local add = vulkan.kernel { language = "wgsl", source = [[
          @group(0) @binding(0) var<storage, read_write> count: array<u32>;
          @compute @workgroup_size(1) fn main() { count[0] += 1u; }]],
        }:bind { threads = 1, args = { count } }
        return {
          cache = "warm",
          reset = function() count:memset(0) end,
          run = function()
            for _ = 1, p.dispatches do add() end
            if p.waits then vulkan.sync() end
          end,
          check = function() expect(count, p.dispatches) end,
        }
      end,
    }]=], { "--max-time", "1e-9" }))
  t.equal({ cases[1].time.gated, cases[2].time.gated }, { true, false })
  t.equal(table.concat(cases[1].warnings):find "without the gate", nil)
  t.contains(cases[2].warnings[1], "sync at s.lua:")
end)
