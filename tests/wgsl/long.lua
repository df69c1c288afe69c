-- Runs chains and expressions that are long enough for the translator to cut them up.
local N, THREADS = 100, 128

local function many(count, text, between)
  local copies = {}
  for i = 1, count do copies[i] = text:gsub("#", i) end
  return table.concat(copies, between or " ")
end

-- `body` is that of `fn f(x: i32) -> i32`, which must give `want(x)` in every thread.
local function case(name, body, want)
  benchmark(name) { setup = function()
    local out = vulkan.alloc("i32", THREADS):fill(function(i) return i end)
    vulkan.kernel { language = "wgsl", source = [[
      @group(0) @binding(0) var<storage, read_write> out: array<i32>;
      var<private> calls = 0;
      var<private> cells: array<i32, 3>;
      fn next() -> i32 { calls++; return calls; }
      fn add(p: ptr<private, i32>, x: i32) { *p += x; }
      @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        out[id.x] = f(out[id.x]);
      }
      fn f(x: i32) -> i32 {]] .. body .. "}" }:launch { threads = THREADS, args = { out } }
    expect(out, want)
    return {}
  end }
end

local function first_above(x) return x < N and x + 1 or -1 end

case("first_arm_wins", many(N, "if x < # { out[x] = #; }", " else ")
  .. "else { out[x] = -1; } return out[x];", first_above)
case("no_last_else", "out[x] = -1;" .. many(N, "if x < # { out[x] = #; }", " else ")
  .. "return out[x];", first_above)
case("else_holds_if", many(N, "if x < # { out[x] = #; } else {") .. "out[x] = -1;" .. ("}"):rep(N)
  .. "return out[x];", first_above)
case("arms_return", many(N, "if x < # { out[x] = #; return out[x]; }", " else ")
  .. "else { return -1; }", first_above)
case("later_conditions_do_not_run", many(N, "if x < next() { out[x] = #; }", " else ")
  .. "return calls;", function(x) return math.min(x + 1, N) end)
case("arms_leave_a_loop", "var sum = 0; var i = 0; loop {"
  .. many(20, "if x + i == # { sum += #; continue; }", " else ")
  .. "else { break; } continuing { i++; } } return sum;",
  function(x) return x >= 1 and x <= 20 and (x + 20) * (21 - x) // 2 or 0 end)

case("sum_keeps_its_order", "return calls + (" .. many(200, "calls * x", " + ") .. " + next()) + "
  .. many(200, "calls", " + ") .. ";", function() return 201 end)
case("long_condition_is_read_each_turn", "var i = 0; for (; " .. many(200, "i", " + ")
  .. " < 200 * x; i++) {} return i;", function(x) return x end)
case("long_operand_short_circuits", "return i32(x > 5 && " .. many(200, "x", " + ")
  .. " > 2000 && next() > 0) + calls;", function(x) return x > 10 and 2 or 0 end)
case("pointers_share_a_function", "add(&cells[0], x); add(&cells[2], 1); add(&cells[x % 2], 5);"
  .. "return cells[0] + 1000 * cells[1] + 10000 * cells[2];",
  function(x) return x + 10000 + (x % 2 == 0 and 5 or 5000) end)
