-- The link between the host and the card: each way and both at once, by copy engine and by kernel.
-- A pageable copy holds the calling thread, so it is timed on the host's clock and has no case for
-- both ways at once.

local function mover(p, to, from, stream)
  if p.by == "engine" then
    return function() to:copy_from(from, stream) end
  end
  -- One small block for each SM leaves room for the kernel that copies the other way.
  return cuda.kernel { file = "copy.cu", name = "copy" }:bind {
    grid = cuda.device().multiprocessor_count,
    block = 512,
    stream = stream,
    args = { to, from, p.bytes // 16 },
  }
end

-- Gives a function that makes one copy on a stream of its own, and one that checks it.
local function transfer(p, to)
  local n = p.bytes // 4
  local original, arrived = cuda.alloc("u32", n):fill "random", cuda.alloc("u32", n)
  local on_host = host.alloc("u32", n, { pinned = p.memory == "pinned" })
  if to == "device" then
    original:download(on_host)
    return mover(p, arrived, on_host, cuda.stream()), function() expect(arrived, original) end
  end
  return mover(p, on_host, original, cuda.stream()), function()
    cuda.sync()
    expect(arrived:copy_from(on_host), original)
  end
end

benchmark "copy" {
  description = "both ways at once counts the bytes of both",
  axes = {
    to = { "device", "host", "both" },
    way = {
      { by = "engine", memory = { "pinned", "pageable" } },
      { by = "kernel", memory = "pinned" },
    },
    bytes = pow2(14, 26, 4),
  },
  -- A pageable copy holds the calling thread, so one thread cannot make two at once.
  where = function(p) return p.to ~= "both" or p.memory == "pinned" end,
  baseline = { by = "engine", memory = "pinned" },
  setup = function(p)
    local case = { bytes = p.bytes, cache = "warm" }
    if p.memory == "pageable" then
      -- Its speed is that of the host's memory, which differs this much from process to process.
      case = { bytes = p.bytes, clock = "host", noise = 0.25 }
    end
    if p.to ~= "both" then
      case.run, case.check = transfer(p, p.to)
      return case
    end
    local up, check_up = transfer(p, "device")
    local down, check_down = transfer(p, "host")
    case.bytes = 2 * p.bytes
    case.run = function()
      up()
      down()
    end
    case.check = function()
      check_up()
      check_down()
    end
    return case
  end,
}
