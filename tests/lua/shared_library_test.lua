-- libgpubench.so: what it exports, and that loading and using it leave the process as it was.
local host = require "library_host"
local t = require "testing"
local vulkan_runs = require "vulkan_runs"

local ON_HOST = [[
benchmark "b" { setup = function()
  local x, y = host.alloc("f64", 9):fill("random"), host.alloc("f64", 9)
  return { clock = "host", inputs = { x }, outputs = { y }, check = function() expect(y, x) end,
    run = function() y:copy_from(x) end }
end }]]

t.test("the library exports its entry points and nothing else", function()
  local listed = t.command { "nm", "-D", "--defined-only", "--just-symbols", host.REAL }
  t.equal(listed.stdout, "gpubench_free\ngpubench_measure\n")
end)

t.test("a case is measured and verified, and the process stays as it was", function()
  host.require_verified(host.run(host.REAL, ON_HOST, "{}", { "plain" })[1])
  local call = host.run(host.SIM, host.COPY, '{"n": 99}', { "own" })[1]
  host.require_verified(call)
  assert(call.launches > 0 and call.in_lent_context == 0)
end)

t.test("work runs in a borrowed context and stream, which outlive the call", function()
  local ways = { "borrowed", "own", "legacy", "borrowed" }
  local calls = host.run(host.SIM, host.COPY, '{"n": 99}', ways)
  for i, call in ipairs(calls) do
    local lends = ways[i] ~= "own"
    host.require_verified(call)
    t.equal(call.in_lent_context, lends and call.launches or 0, ways[i])
    t.equal(call.on_lent_stream > 0, lends, ways[i])
  end
  t.equal(calls[1].on_lent_stream, calls[1].launches)
end)

t.test("a context of another device is refused, and the next call works", function()
  local ways, env = { "misplaced", "borrowed" }, { SIM_DEVICES = 2 }
  local calls = host.run(host.SIM, host.COPY, '{"n": 99}', ways, env)
  t.contains(calls[1].record.message, "context does not belong to device 1")
  host.require_verified(calls[2])
end)

t.test("a wrong result, script or request gives a failed record", function()
  local function message(source, params)
    local record = host.run(host.SIM, source, params, { "borrowed" })[1].record
    t.equal(record.status, "failed")
    return record.message
  end
  local wrong = host.COPY:gsub("y:copy_from%(x%)", "y:fill(0)")
  t.contains(message(wrong, '{"n": 99}'), "99 of 99 are wrong")
  t.contains(message("error 'no script'", "{}"), "s.lua:1: no script")
  t.contains(message("", "{}"), "declares no valid benchmark 'b'")
  t.contains(message(ON_HOST, "7"), "params must be a JSON object")
end)

t.test("Vulkan's device opens again for each call, and leaves the environment alone", function()
  local env = vulkan_runs.environment {}
  local source = ON_HOST:gsub("host%.", "vulkan."):gsub('clock = "host"', 'cache = "warm"')
  for _, call in ipairs(host.run(host.REAL, source, "{}", { "plain", "plain" }, env)) do
    host.require_verified(call)
  end
end)
