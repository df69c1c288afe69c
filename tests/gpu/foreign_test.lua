-- Libraries and Python on a card: no work is left out of a time, and arrays cross uncopied.
local foreign_runs = require "foreign_runs"
local need = require "need"
local t = require "testing"

local GATED = { current = true, legacy = true, per_thread = true, blocking = true, joined = true }

local function covers_spin(case)
  local way, time = case.params.way, case.time
  assert(time.min_s > 199e-6, ("%s reads %g s"):format(case.id, time.min_s))
  t.equal(case.clock, GATED[way] and "gpu" or "host", case.id)
  if time.busy_s then assert(time.busy_s > 199e-6 and time.busy_s <= time.p95_s, case.id) end
end

t.gpu_test("a library's kernel is in the time, on whichever stream", function()
  local ran = foreign_runs.run [[
    benchmark "b" {
      axes = { way = WAYS },
      setup = function(p) return { run = by_library(p.way, 200) } end,
    }]]
  for _, case in ipairs(t.all_ok(ran)) do
    covers_spin(case)
  end
end)

t.gpu_test("Python's kernels are in the time, and its arrays are checked", function()
  foreign_runs.need_packages()
  local ran = foreign_runs.run [[
    benchmark "spin" {
      axes = { way = { "current", "hidden" } },
      setup = function(p) return { run = func(p.way):bind { args = { 200 } } } end,
    }
    benchmark "double" {
      axes = { how = {
        { arrays = { "torch", "cupy" }, name = "double" }, { arrays = "torch", name = "compiled" },
      } },
      setup = function(p)
        local x = cuda.alloc("f32", 1e4):fill "random"
        local run = func(p.name, p.arrays):bind { args = { x:reshape(100, -1) } }
        return { run = run, inputs = { x }, outputs = { run }, check = function()
          local input = x:download()
          expect(run:result(), function(i) return 2 * input[i] end)
        end }
      end,
    }]]
  for _, case in ipairs(t.all_ok(ran)) do
    if case.params.way then
      covers_spin(case)
    else
      t.equal({ case.verified, case.time.gated }, { true, true }, case.id)
    end
  end
end)

t.gpu_test("the recipes of real code are verified", function()
  need.packages("python3", "torch", "triton")
  need.library "libcufft.so"
  local only = { "--filter=cub/*", "--filter=fft/*=1021", "--filter=rmsnorm/*rows=256*" }
  local ran = foreign_runs.run('case("b", print)', "cub", "fft", "rmsnorm", table.unpack(only))
  for _, case in ipairs(t.all_ok(ran)) do
    t.equal(case.verified or case.reference, true, case.id)
  end
end)
