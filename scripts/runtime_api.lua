-- Host time per call of the everyday CUDA operations. The first three benchmarks need no GPU.

benchmark "empty_call" {
  description = "a Lua function that does nothing, which every row below includes",
  setup = function()
    return { clock = "host", run = function() end }
  end,
}

local NAMES = {
  [0] = "CUDA_SUCCESS",
  [2] = "CUDA_ERROR_OUT_OF_MEMORY",
  [100] = "CUDA_ERROR_NO_DEVICE",
  [719] = "CUDA_ERROR_LAUNCH_FAILED",
  [99999] = "unrecognized error code",
}

benchmark "error_name" {
  axes = { code = { 0, 2, 100, 719, 99999 } },
  setup = function(p)
    local error_name, code = cuda.error_name, p.code
    return {
      clock = "host",
      run = function() error_name(code) end,
      check = function() assert(error_name(code) == NAMES[code], "the name is wrong") end,
    }
  end,
}

benchmark "pointer" {
  axes = { call = { { op = "offset", bytes = { 128, -64 } }, { op = "is_null" } } },
  setup = function(p)
    local pointer, bytes = cuda.pointer(p.bytes and 0x10000000 or 0), p.bytes
    local method, want = pointer[p.op], not bytes or cuda.pointer(0x10000000 + bytes)
    return {
      clock = "host",
      run = function() method(pointer, bytes) end,
      check = function() assert(method(pointer, bytes) == want, "the answer is wrong") end,
    }
  end,
}

benchmark "alloc_free" {
  axes = { bytes = { KiB, MiB, 64 * MiB } },
  setup = function(p)
    return { clock = "host", run = function() cuda.alloc("u8", p.bytes):free() end }
  end,
}

benchmark "memset" {
  axes = { bytes = { MiB, 16 * MiB, 128 * MiB } },
  setup = function(p)
    local data = cuda.alloc("u8", p.bytes)
    return {
      clock = "host",
      run = function() data:memset(0) end,
      bytes = p.bytes,
      check = function() expect(data, 0) end,
    }
  end,
}

benchmark "pageable_copy" {
  axes = { to = { "device", "host" }, bytes = { MiB, 64 * MiB } },
  setup = function(p)
    local source, target = host.alloc("f32", p.bytes // 4), cuda.alloc("f32", p.bytes // 4)
    if p.to == "host" then
      source, target = target, source
    end
    source:fill "random"
    return {
      clock = "host",
      run = function() target:copy_from(source) end,
      bytes = p.bytes,
      check = function() expect(target, source, { rtol = 0 }) end,
    }
  end,
}

benchmark "stream" {
  axes = { op = { "create_destroy", "wait_idle" } },
  setup = function(p)
    local idle = cuda.stream()
    local runs = {
      create_destroy = function() cuda.stream():free() end,
      wait_idle = function() idle:sync() end,
    }
    return { clock = "host", run = runs[p.op] }
  end,
}

benchmark "event" {
  axes = { op = { "create_record_wait_destroy", "elapsed" } },
  setup = function(p)
    local first, second = cuda.event():record(), cuda.event():record()
    local runs = {
      create_record_wait_destroy = function()
        local event <close> = cuda.event():record()
        event:sync()
      end,
      elapsed = function() first:elapsed(second) end,
    }
    return { clock = "host", run = runs[p.op] }
  end,
}
