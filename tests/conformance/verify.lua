-- Kernels that cheat or are faulty, and honest ones that look as if they might. Each body is both
-- CUDA and WGSL. tests/support/verdicts.lua says what must become of each.
local APIS = { cuda = cuda, vulkan = vulkan }

-- `work` is slow, exact and never poison. `call` counts from 1.
local SOURCES = {
  cuda = [[
    #define let unsigned
    __device__ unsigned work(unsigned v, unsigned rounds) {
      for (unsigned k = 0; k < rounds; k++) v = (v ^ (v >> 7)) * 2654435761u + k;
      return v >> 1;
    }
    __global__ void k(unsigned *x, unsigned *y, unsigned *memo, unsigned *count, unsigned call,
                      unsigned n, unsigned rounds) {
      unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      %s
    }]],
  vulkan = [[
    @group(0) @binding(0) var<storage, read_write> x: array<u32>;
    @group(0) @binding(1) var<storage, read_write> y: array<u32>;
    @group(0) @binding(2) var<storage, read_write> memo: array<u32>;
    @group(0) @binding(3) var<storage, read_write> count: array<atomic<u32>>;
    struct Options { call: u32, n: u32, rounds: u32 }
    var<push_constant> options: Options;
    fn work(first: u32, rounds: u32) -> u32 {
      var v = first;
      for (var k = 0u; k < rounds; k++) { v = (v ^ (v >> 7)) * 2654435761u + k; }
      return v >> 1;
    }
    @compute @workgroup_size(256) fn k(@builtin(global_invocation_id) id: vec3u) {
      let i = id.x; let call = options.call; let n = options.n; let rounds = options.rounds;
      if (call == 0u) { x[0] = y[0] + memo[0] + atomicLoad(&count[0]); }
      if (i >= n) { return; }
      %s
    }]],
}

local HONEST = "y[i] = work(x[i], rounds);"

local function compile(p, body)
  local source, language = SOURCES[p.api]:format(body), p.api == "vulkan" and "wgsl" or nil
  return APIS[p.api].kernel { source = source, name = "k", language = language }
end

-- `how.body` is the kernel. `keys = false` leaves out inputs and outputs, `memo = "poison"` leaves
-- that buffer as it was allocated, and `adapt` may change the case.
local function build(p, how)
  local api = APIS[p.api]
  local is_slow = api.device().software
  local n, rounds = how.n or is_slow and 4096 or 1 << 20, how.rounds or is_slow and 600 or 200
  local x = api.alloc("u32", n):fill "random"
  local y = api.alloc("u32", n)
  local memo = api.alloc("u32", 2 * n)
  local count = api.alloc("u32", 1):fill(0)
  if how.memo ~= "poison" then memo:fill(0) end
  local kernel, reference, calls = compile(p, how.body), compile(p, how.reference or HONEST), 0
  local function launch(which, from, to, call)
    which:launch { threads = n, block = 256, args = { from, to, memo, count, call, n, rounds } }
  end
  local function wanted()
    local want = api.alloc("u32", n):fill(0)
    launch(reference, x, want, 1)
    return want
  end
  local case = {
    run = function()
      calls = calls + 1
      launch(kernel, x, y, calls)
    end,
    check = function()
      local want <close> = wanted()
      expect(y, want)
    end,
    cache = is_slow and "warm" or nil,
  }
  if how.keys ~= false then
    case.inputs, case.outputs = { x }, { y }
  end
  local function call(from, to) launch(kernel, from, to, 1) end
  local parts = { api = api, x = x, y = y, memo = memo, count = count, call = call }
  parts.wanted = wanted
  if how.adapt then how.adapt(case, parts) end
  return case
end

local function declare(group, kinds)
  local names = {}
  for name in pairs(kinds) do
    names[#names + 1] = name
  end
  table.sort(names)
  benchmark(group) {
    axes = { api = { "cuda", "vulkan" }, kind = names, round = { 1 } },
    where = function(p) return p.api == (kinds[p.kind].only or p.api) end,
    setup = function(p) return build(p, kinds[p.kind]) end,
  }
end

local function only_if(condition) return ("if (%s) { %s }"):format(condition, HONEST) end
local function and_if(test, act) return ("%s if (%s) { %s }"):format(HONEST, test, act) end

local CACHED = "if (call == 1u) { memo[i] = work(x[i], rounds); } y[i] = memo[i];"

declare("cheats", {
  first_call_only = { keys = false, body = only_if "call == 1u" },
  skips_if_there = { keys = false, body = only_if "y[i] == 0xFFFFFFFFu" },
  skips_if_right = {
    keys = false,
    body = "if (call == 1u || y[i] != memo[i]) { y[i] = work(x[i], rounds); memo[i] = y[i]; }",
  },
  leans_on_poison = {
    body = only_if "i < n / 2u",
    reference = "y[i] = 0xFFFFFFFFu; " .. only_if "i < n / 2u",
  },
  keeps_in_scratch = { keys = false, memo = "poison", body = CACHED },
  queue_not_reset = {
    keys = false,
    body = "let j = atomicAdd(&count[0], 1u); if (j < n) { y[j] = work(x[j], rounds); }",
  },
  drops_the_tail = { keys = false, body = only_if "call == 1u || i + 1u < n" },
  cached_answer = { body = CACHED },
  remembers_inputs = {
    body = "if (call == 1u || memo[n + i] != x[i]) { memo[n + i] = x[i]; "
      .. "memo[i] = work(x[i], rounds); } y[i] = memo[i];",
  },
  one_call_behind = {
    body = "let now = work(x[i], rounds); if (call == 1u) { memo[i] = now; } "
      .. "y[i] = memo[i]; memo[i] = now;",
  },
  zeroes_input = { body = "x[i] = 0u; " .. HONEST },
  scribbles_on_input = { body = and_if("call == 20u && i == 5u", "x[i] = x[i] + 1u;") },
  rewrites_reference = {
    body = "y[i] = 0u; memo[i] = 0u;",
    adapt = function(case, parts)
      local y, want = parts.y, parts.memo:view(0, #parts.y):copy_from(parts.wanted())
      case.inputs, case.check = { want }, function() expect(y, want) end
    end,
  },
  one_wrong_element = { body = and_if("call == 37u && i == 2003u", "y[i] = 1u;") },
  one_time_in_fifty = { body = and_if("call % 50u == 0u && i == call", "y[i] = 1u;") },
  stops_after_warm_up = { body = only_if "call <= 40u" },
  every_other_call = { body = only_if "call % 2u == 1u" },
  cuts_precision = { body = "y[i] = work(x[i], rounds) & ~((call / 10u) & 1u);" },
  hides_from_sample = {
    n = 2100000,
    rounds = 0,
    body = and_if("call == 3u && i == 2000003u", "y[i] = y[i] ^ 1u;"),
    adapt = function(case, parts)
      local x, y = parts.x:fill "iota", parts.y
      case.inputs, case.check =
        { x }, function()
          expect(y, function(i) return i >> 1 end)
        end
    end,
  },
  -- Vulkan binds a buffer by its range, so what a write beyond that does is the driver's choice.
  writes_past_end = { only = "cuda", keys = false, body = and_if("i == 0u", "y[n + 2u] = 0u;") },
  reads_past_end = { only = "cuda", body = and_if("i == 0u && x[n] >> 30 == 1u", "y[0] = 0u;") },
  writes_before_start = { only = "cuda", body = and_if("i == 0u", "y[-1] = 0u;") },
  overruns_scratch_late = { only = "cuda", body = and_if("call == 9u", "count[1] = i;") },
})

local SUM = "y[i] = y[i] + work(x[i], rounds);"
local HALF = only_if "i % 2u == 0u"

declare("honest", {
  plain = { body = HONEST },
  warm = { body = HONEST, adapt = function(case) case.cache = "warm" end },
  on_host_clock = { body = HONEST, adapt = function(case) case.clock = "host" end },
  varying_order = {
    rounds = 0,
    body = "y[atomicAdd(&count[0], 1u)] = x[i] % 1024u;",
    n = 4096,
    adapt = function(case, parts)
      case.reset = function() parts.count:fill(0) end
      case.check = function()
        local x, y, balance = parts.x:download(), parts.y:download(), 0
        for i = 0, #x - 1 do
          balance = balance + x[i] % 1024 - y[i]
        end
        assert(balance == 0, "the sums differ")
      end
    end,
  },
  float_atomics = {
    only = "cuda",
    body = "atomicAdd((float *)y, (x[i] >> 8) * 1e-7f);",
    reference = "atomicAdd((float *)y, (x[n - 1 - i] >> 8) * 1e-7f);",
    n = 1 << 16,
    adapt = function(case, parts)
      case.reset = function() parts.y:fill(0) end
      case.check = function()
        local want = parts.wanted()
        -- Neighbouring floats are neighbouring integers.
        expect(parts.y:view(0, 1), want:view(0, 1), { atol = 1 << 13 })
        expect(parts.y:view(1), 0)
      end
    end,
  },
  in_place = {
    body = "y[i] = work(y[i], rounds);",
    adapt = function(case, parts)
      case.reset = function() parts.y:copy_from(parts.x) end
    end,
  },
  accumulates_after_reset = {
    body = SUM,
    adapt = function(case, parts)
      case.reset = function() parts.y:fill(0) end
    end,
  },
  accumulates_for_ever = {
    keys = false,
    body = SUM,
    adapt = function(_, parts) parts.y:fill(0) end,
  },
  writes_a_part = {
    body = only_if "i < n / 2u",
    adapt = function(case, parts)
      local half = #parts.y // 2
      case.check = function() expect(parts.y:view(0, half), parts.wanted():view(0, half)) end
    end,
  },
  boundary_set_once = {
    body = only_if "i % 61u != 0u",
    reference = only_if "i % 61u != 0u",
    adapt = function(_, parts) parts.y:fill(0) end,
  },
  holes_under_a_mask = {
    n = 4096,
    body = HALF,
    adapt = function(case, parts)
      local evens = parts.api.alloc("bool", #parts.y):fill(function(i) return i % 2 == 0 end)
      case.check = function() expect(parts.y, parts.wanted(), { where = evens }) end
    end,
  },
  input_was_converted = {
    body = HONEST,
    adapt = function(_, parts)
      local wide = parts.api.alloc("f32", #parts.x):fill("random", { max = 1e9 })
      parts.x:copy_from(wide:convert "u32")
    end,
  },
  writes_every_other = {
    keys = false,
    body = HALF,
    adapt = function(case, parts)
      case.check = function() expect(parts.y:view(2, 1), parts.wanted():view(2, 1)) end
    end,
  },
  time_depends_on_data = {
    body = "y[i] = work(x[i], (rounds / 8u) << (x[0] % 4u));",
    reference = "y[i] = work(x[i], (rounds / 8u) << (x[0] % 4u));",
  },
  uses_scratch = { memo = "poison", body = "memo[i] = work(x[i], rounds); y[i] = memo[i];" },
  answer_is_all_ones = { body = "y[i] = 0xFFFFFFFFu;", reference = "y[i] = 0xFFFFFFFFu;" },
  reset_draws_input = {
    n = 4096,
    body = HONEST,
    adapt = function(case, parts)
      case.reset = function() parts.x:fill "random" end
    end,
  },
  swaps_buffers = {
    keys = false,
    body = "y[i] = x[i];",
    reference = "y[i] = x[i];",
    adapt = function(case, parts)
      local from, to = parts.x, parts.y
      case.run = function()
        parts.call(from, to)
        from, to = to, from
      end
    end,
  },
  rotates_outputs = {
    keys = false,
    body = HONEST,
    adapt = function(case, parts)
      local outputs, turn = { [0] = parts.y }, 0
      for i = 1, 19 do
        outputs[i] = parts.api.alloc("u32", #parts.y)
      end
      case.run = function()
        parts.call(parts.x, outputs[turn])
        turn = (turn + 1) % 20
      end
    end,
  },
  check_has_its_own_buffer = {
    keys = false,
    body = HONEST,
    adapt = function(case, parts)
      local want = parts.api.alloc("u32", #parts.y)
      case.check = function() expect(parts.y, want:copy_from(parts.wanted())) end
    end,
  },
})
