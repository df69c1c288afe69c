-- Runs tests/library/host.c, a program that uses gpubench as a shared library.
local json = require "gpubench.json"
local t = require "testing"

local host = {}

local TESTS = t.sim:match "^(.*)/"
host.REAL, host.SIM = TESTS .. "/../libgpubench.so", TESTS .. "/libgpubench-sim.so"

-- A case that the verifier can pass, with a kernel that the script compiles.
host.COPY = [[
benchmark "b" { axes = { n = { 99 } }, setup = function(p)
  local x, y = cuda.alloc("f32", p.n):fill("random", { min = 1, max = 2 }), cuda.alloc("f32", p.n)
  local idle = cuda.kernel { name = "idle", source = "__global__ void idle() {}" }
  local launch = idle:bind { grid = 1, block = 1 }
  return { inputs = { x }, outputs = { y }, check = function() expect(y, x) end,
    run = function() launch(); y:copy_from(x) end }
end }]]

local function words_of(line)
  local words = {}
  for word in line:gmatch "%S+" do
    words[word] = true
  end
  return words
end

-- The words of `a` that `b` lacks.
local function lacking(a, b)
  local found = {}
  for word in pairs(a) do
    found[#found + 1] = not b[word] and word or nil
  end
  return found
end

-- Gives the host's report of each call. Fails if any step changed the process.
function host.run(library, source, params, ways, env)
  local script = t.folder { ["s.lua"] = source } .. "/s.lua"
  local ran = t.command {
    env = env, TESTS .. "/library-host", library, script, "b", params, table.unpack(ways),
  }
  t.equal(ran.status, 0, ran.stderr)
  local calls, states = {}, {}
  for kind, text in ran.stdout:gmatch "(%a+) ([^\n]*)\n" do
    if kind == "call" then calls[#calls + 1] = json.decode(text) end
    if kind == "state" then states[#states + 1] = words_of(text) end
  end
  t.equal({ #calls, #states }, { #ways, #calls + 2 })
  for _, state in ipairs(states) do
    t.equal({ lacking(states[1], state), lacking(state, states[1]) }, { {}, {} }, "lost and gained")
  end
  for _, call in ipairs(calls) do
    assert(call.is_context_kept, "the caller's context is current again")
  end
  return calls
end

function host.require_verified(call)
  t.equal({ call.record.status, call.record.verified }, { "ok", true }, call.record.message)
  assert(call.record.time.estimate_s > 0)
end

return host
