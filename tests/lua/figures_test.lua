-- The kernels in a case's record, and their figures in `check`.
local json = require "gpubench.json"
local nvcc = require "nvcc"
local shape = require "results.shape"
local t = require "testing"
local vulkan_runs = require "vulkan_runs"

local function run_figures(axis)
  local ran = t.command {
    t.sim, "run", "figures.lua", "--once", "--format", "json", "--axis", axis,
    cwd = nvcc("sm_90", "figures"),
  }
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  t.equal(ran.stderr:match "ptxas", nil)
  return json.decode(ran.stdout).cases
end

local function column(kernels, key)
  local values = {}
  for i, kernel in ipairs(kernels) do
    values[i] = kernel[key]
  end
  return values
end

t.test("each form of code has the figures that its source implies, cached or not", function()
  local cases = run_figures "form=nvrtc,nvcc,cubin"
  t.equal(#cases, 3)
  for _, case in ipairs(cases) do
    local kernels = case.kernels
    t.equal(kernels[4].name, "tiles::reverse<1000>")
    t.equal(column(kernels, "shared_bytes"), { 0, 0, 30000, 4096, 40000, 0, 0, 0, 0, 0 })
    -- Of 64 warps: 32 blocks; all; 7 blocks in 228 KiB; all; 5 blocks; 64 barriers by 8.
    local warps = { 32, 64, 7 * 4, 64, 5 * 8, 8 }
    for i, count in ipairs(warps) do
      t.equal(kernels[i].occupancy, count / 64, case.id .. " " .. i)
    end
    t.near(kernels[7].local_bytes, 50 * 4, 8)
    assert(kernels[8].registers > 64 and kernels[8].occupancy < 0.5)
    t.equal({ kernels[9].registers, kernels[9].occupancy }, { 64, 0.5 })
    for i, kernel in ipairs(kernels) do
      t.equal(kernel.local_bytes > 0, i == 7 or i >= 9, kernel.name)
      t.equal(kernel.spill_bytes == nil, case.params.form == "cubin", "only a log tells of spills")
      if kernel.spill_bytes then t.equal(kernel.spill_bytes > 0, i >= 9, kernel.name) end
    end
  end
  t.equal(run_figures "form=nvrtc,nvcc,cubin", cases)
end)

local function check(folder, ...)
  local ran = t.command { t.real, "check", "figures.lua", cwd = folder, ... }
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  return ran.stdout
end

t.test("check shows the figures of PTX as of its source, and ranges over a sweep", function()
  local folder = nvcc("sm_90", "figures")
  local said = check(folder, "--axis", "form=ptx")
  t.equal(said, check(folder, "--axis", "form=nvcc"))
  assert(said:find "\n +plain: %d+ registers, 0%-30000 B shared, occupancy 44%-100%%\n", said)
  assert(said:find "<%.%.%.>: %d+ registers, 4096%-40000 B shared, occupancy 62%-100%%", said)
  assert(said:find "cramped: 64 registers, %d+ B local, %d+ B spilled, occupancy 50%%\n", said)
end)

t.test("check follows the architecture, and gives no occupancy for an unknown one", function()
  local folder = nvcc("sm_90", "figures")
  -- One block of 1024 threads, where 1536 fit.
  local said = check(folder, "--axis", "form=nvrtc", "--arch", "sm_86")
  assert(said:find "cramped: [^\n]*occupancy 67%%\n", said)
  local cubin = t.read(folder .. "/figures.cubin")
  local at = cubin:byte(9) == 7 and 49 or 50
  local later = t.folder {
    ["figures.lua"] = t.read(folder .. "/figures.lua"),
    ["figures.cubin"] = cubin:sub(1, at - 1) .. string.char(150) .. cubin:sub(at + 1),
  }
  said = check(later, "--axis", "form=cubin", "--arch", "sm_150")
  t.contains(said, "cramped: 64 registers")
  t.equal(said:match "occupancy", nil)
end)

local LAUNCHES = [[
local SOURCE = "__global__ void a() {}\ntemplate <class T> __global__ void b() {}"
local function kernel(name) return cuda.kernel { source = SOURCE, name = name } end
benchmark "mixed" {
  setup = function()
    local a, b = kernel "a", kernel "b< unsigned >"
    local graph = cuda.graph(function()
      b:launch { grid = { 2, 3 }, block = { 4, 5, 6 } }
      a:launch { grid = 1 }
    end)
    a:launch { grid = 7 }
    return {
      reset = function() a:launch { grid = 8 } end,
      check = function() a:launch { grid = 9 } assert(a) end,
      run = function()
        a:launch { grid = 1 }
        graph()
        a:launch { grid = 1, shared = 64 }
        a:launch { threads = 512 }
        graph()
      end,
    }
  end,
}
benchmark "built_in_run" {
  setup = function()
    return {
      clock = "host",
      run = function()
        kernel("a"):launch { grid = 1 }
        local again = kernel "a"
        cuda.graph(again:bind { grid = 5 })
        cuda.graph(again:bind { grid = 1 })()
        again:free()
      end,
    }
  end,
}
benchmark "none" {
  setup = function()
    kernel("a"):launch { grid = 1 }
    return { run = cuda.sync, clock = "host" }
  end,
}]]

local function launches(case)
  local list = {}
  for i, kernel in ipairs(case.kernels) do
    local grid, block = table.concat(kernel.grid, "x"), table.concat(kernel.block, "x")
    list[i] = table.concat({ kernel.kind, kernel.name, kernel.calls, grid, block }, " ")
  end
  return list
end

t.test("a record lists what one call launches, in order, through repeats and merges", function()
  local ran = t.run(t.sim, LAUNCHES, { "--repeat", "2", "--max-time", "0.02" })
  local cases = t.all_ok(ran)
  t.equal(launches(cases["s/mixed"]), {
    "kernel a 3 1x1x1 256x1x1",
    "kernel b<unsigned int> 2 2x3x1 4x5x6",
    "kernel a 1 1x1x1 256x1x1",
    "kernel a 1 2x1x1 256x1x1",
  })
  t.equal(column(cases["s/mixed"].kernels, "shared_bytes"), { 0, 0, 64, 0 })
  t.equal(launches(cases["s/built_in_run"]), { "kernel a 2 1x1x1 256x1x1" })
  t.equal(cases["s/none"].kernels, nil)
  local other = t.run(t.sim, LAUNCHES, { "--filter", "*mixed", "--max-time", "0.02" })
  local merged = t.command {
    t.sim, "report", "r.json", other.folder .. "/r.json", "--format", "json", cwd = ran.folder,
  }
  t.equal(json.decode(merged.stdout).cases[1].kernels, cases["s/mixed"].kernels, merged.stderr)
end)

t.test("a Vulkan dispatch has its name and shape", function()
  local ran = t.run(t.real, [[
benchmark "b" { setup = function()
  local source = "@compute @workgroup_size(8, 4) fn step() {}"
  local kernel = vulkan.kernel { source = source, language = "wgsl", name = "step" }
  return { run = kernel:bind { grid = 3 } }
end }]], { "--once", env = vulkan_runs.environment() })
  t.equal(ran.cases[1].kernels, {
    { kind = "kernel", name = "step", calls = 1, grid = { 3, 1, 1 }, block = { 8, 4, 1 } },
  })
end)

t.test("a file with a misshapen kernel is refused", function()
  local function problem(kernel)
    return shape.problem { cases = { { id = "a", status = "ok", kernels = { kernel } } } }
  end
  t.equal(problem { name = "k", calls = 1, grid = { 1, 1, 1 }, later = {} }, nil)
  local flat = { name = "k", calls = 1, grid = { 1 } }
  t.equal(problem(flat), "cases[0].kernels[0].grid should be [x, y, z]")
  t.equal(problem { calls = 1 }, "cases[0].kernels[0].name should be present")
end)
