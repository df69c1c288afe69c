-- An array goes to the device, through a kernel and back, each step timed on the GPU's clock.
local N = 1 << 20

local function initial(i) return i % 1000 * 0.001 end

-- The result of applying v = 1.001 v + 0.0001 a hundred times.
local function final(v) return (v + 0.1) * 1.001 ^ 100 - 0.1 end

benchmark "copy" {
  description = "4 MiB between the host and the device",
  axes = { to = { "device", "host" }, memory = { "pageable", "pinned" } },
  baseline = { memory = "pageable" },
  setup = function(p)
    local on_host = host.alloc("f32", N, { pinned = p.memory == "pinned" })
    local source, target = on_host, cuda.alloc("f32", N)
    if p.to == "host" then
      source, target = target, source
    end
    source:fill(initial)
    return {
      run = function() target:copy_from(source) end,
      bytes = 4 * N,
      check = function() expect(target, source, { rtol = 0 }) end,
    }
  end,
}

-- The kernel works in place and would overflow in time, so `reset` restores its input.
local function iteration()
  local original, data = cuda.alloc("f32", N):fill(initial), cuda.alloc("f32", N)
  local iterate = cuda.kernel { file = "iterate.cu", name = "iterate" }
  return {
    reset = function() data:copy_from(original) end,
    run = iterate:bind { threads = N, block = 256, args = { data, N } },
    inputs = { original },
    outputs = { data },
    items = N,
    refill = function() original:fill "random" end,
    check = function()
      local values = original:download()
      expect(data, function(i) return final(values[i]) end, { rtol = 1e-4 })
    end,
  }
end

benchmark "kernel" { description = "100 multiply-adds on each element", setup = iteration }

benchmark "kernel_by_events" {
  description = "the same between two events of the script's own, which also see the launch",
  setup = function()
    local case = iteration()
    local launch, start, stop = case.run, cuda.event(), cuda.event()
    case.clock = "manual"
    case.run = function()
      start:record()
      launch()
      stop:record()
      return start:elapsed(stop)
    end
    return case
  end,
}
