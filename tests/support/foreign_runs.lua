-- Runs scripts that launch the spin from a library and from Python, on a card.
local awkward = require "awkward"
local need = require "need"
local t = require "testing"

local foreign_runs = {}

local FILES = {}
for _, name in ipairs { "spin.cu", "foreign_spin.cu", "foreign_spin.py" } do
  FILES[name] = t.read(t.source .. "/support/" .. name)
end

local PRELUDE = awkward.PRELUDE .. ([==[
local WAYS = { "current", "legacy", "per_thread", "blocking", "joined", "hidden", "made_inside",
  "by_thread", "waits" }
local function by_library(way, us)
  local library = cuda.library { file = "foreign_spin.cu", functions = WAYS }
  return library:func(way):bind { args = { us, cuda.current_stream() } }
end
local loaded
local function func(name, arrays)
  local needs = { "cupy", "torch", "triton" }
  local module = python.module { file = "foreign_spin.py", arrays = arrays, needs = needs }
  loaded = loaded or { module:func "load":call { args = { [[%s]] } } }
  return module:func(name)
end
]==]):format(FILES["spin.cu"])

function foreign_runs.need_packages()
  need.packages("python3", "cupy", "torch", "triton")
end

function foreign_runs.run(script, ...)
  need.program "nvcc"
  return t.run(t.real, PRELUDE .. script, { "--trust", files = FILES, ... })
end

return foreign_runs
