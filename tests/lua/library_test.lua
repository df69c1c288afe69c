-- cuda.library, with the real nvcc and the system's compiler, on host buffers.
local t = require "testing"

local SOURCE = [[
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include "bias.h"
namespace math {
template <class T> static T sum(const T *x, int n) {
    T total = BIAS;
    while (n--) total += x[n];
    return total;
}
}
struct Pair { int a; float b; };
struct Counter { virtual ~Counter() {} int count = 0; };
enum Mode { ADD, MULTIPLY };
double apply(Pair pair, Mode mode, bool negate) {
    return (negate ? -1 : 1) * (mode == ADD ? pair.a + pair.b : pair.a * pair.b);
}
void size_of(const char *text, size_t &size) { size = std::string(text).size(); }
Counter *make() { return new Counter; }
int count(Counter &counter) { return ++counter.count; }
int two(int x) { return x; }
int two(int x, int y) { return x * y; }
void throws() { throw std::out_of_range("row 7"); }
cudaError_t refuses() { return cudaErrorInvalidValue; }
void exits() { exit(0); }
void aborts() { abort(); }
void hangs() { if (system("spend 100") == 0) sleep(600); }
void prints() { printf("from the library\n"); }
void takes_object(std::string) {}
int main() { abort(); }
]]

local HEAD = [[local TWO = "static_cast<int (*)(int, int)>(two)" ]]
  .. [[local function call(name, ...) return cuda.library { file = "l.cu", functions = { TWO, ]]
  .. [["math::sum<float>", "apply", "size_of", "make", "count", "throws", "refuses", "exits", ]]
  .. [["aborts", "hangs", "prints" } }:func(name):call { args = { ... } } end]]

-- Each row is a setup's body, on a line of its own from line 2, and then its status and message.
local function script_of(head, rows)
  local lines = { head }
  for i, row in ipairs(rows) do
    lines[i + 1] = ('benchmark "%d" { setup = function() %s return {} end }'):format(i, row[1])
  end
  return table.concat(lines, "\n")
end

local function outcomes(head, rows, more)
  local ran = t.run(t.stopped, script_of(head, rows), more)
  for i, row in ipairs(rows) do
    local case = assert(ran.cases["s/" .. i], ran.stderr)
    t.equal(case.status, row[2] or "ok", row[1] .. ": " .. tostring(case.message))
    if row[3] then t.contains(case.message, row[3], row[1]) end
    if row[2] == "failed" then assert(case.message:find "s%.lua:%d+: ", case.message) end
  end
  return ran
end

local FILES = { ["l.cu"] = SOURCE, ["bias.h"] = "#define BIAS 100\n" }

t.test("values cross with the compiler's types, and each fault costs one case", function()
  local ran = outcomes(HEAD, {
    { 'assert(call("math::sum<float>", host.alloc("f32", 4):fill "iota", 4) == 106)' },
    { 'assert(call("apply", string.pack("if", 3, 2.5), 1, true) == -7.5)' },
    { 'local n = host.alloc("u64", 1) call("size_of", "four", n) assert(n[0] == 4)' },
    { 'local c = call "make" call("count", c) assert(call("count", c) == 2)' },
    { "assert(call(TWO, 6, 7) == 42)" },
    { 'call "prints"' },
    { 'call("math::sum<float>", host.alloc("f64", 4), 4)', "failed", "must be a buffer of f32" },
    { 'call("math::sum<float>", host.alloc("f32", 4))', "failed", "takes 2 arguments" },
    { "call(TWO, 1, 2^40)", "failed", "a number that fits i32" },
    { 'call("size_of", "x", cuda.alloc("u64", 1))', "failed", "a host buffer of at least 8" },
    { 'call("count", host.alloc("u8", 64))', "failed", "a pointer that a function returned" },
    { 'call "throws"', "failed", "throws threw std::out_of_range: row 7" },
    { 'call "refuses"', "failed", "refuses returned cudaErrorInvalidValue" },
    { 'call "absent"', "failed", "'absent' is not in this library's list" },
    { 'call "exits"', "crashed" },
    { 'call "aborts"', "crashed" },
    { 'call "hangs"', "timeout" },
    { "assert(call(TWO, 2, 2) == 4)" },
  }, { "--trust", files = FILES })
  t.contains(ran.stderr, "from the library")
  assert(not ran.stdout:find "from the library")
end)

t.test("a name that is no one function is refused in a line", function()
  local head = 'local function load(f) cuda.library { file = "l.cu", functions = f } end'
  outcomes(head, {
    { 'load "two"', "failed", "pick an overload" },
    { 'load "nothing"', "failed", "l.cu has no one host function 'nothing'" },
    { 'load "takes_object"', "failed", "parameter 1 of takes_object is a C++ object" },
    { 'load "int two(int)"', "failed", "by name alone" },
    { "load {}", "failed", "needs functions" },
    { 'cuda.library { file = "l.cu", function_ = "f" }', "failed", "did you mean 'functions'" },
  }, { "--trust", files = FILES })
end)

t.test("a script needs --trust, and a recipe is skipped without it", function()
  outcomes(HEAD, { { 'call "prints"', "failed", "needs --trust" } }, { files = FILES })
  for _, recipe in ipairs { "fft", "rmsnorm" } do
    local ran = t.command { t.sim, "run", recipe }
    t.contains(ran.stdout, "needs --trust")
    t.contains(ran.stdout, ("scripts/%s.lua:"):format(recipe))
    t.equal(ran.status, 3, ran.stdout)
  end
end)

local C = [[
#include <stdint.h>
double weigh(const float *x, int n, double by, int8_t plus) { return x[n - 1] * by + plus + BIAS; }
const char *name(void) { return "mine"; }
int variable;
]]

local function build(folder, bias)
  t.write(folder .. "/m.c", C)
  local words = { "cc", "-shared", "-fPIC", "-DBIAS=" .. bias, "m.c", "-o", "libm1.so" }
  words.cwd = folder
  t.equal(t.command(words).status, 0)
  return t.read(folder .. "/libm1.so")
end

local BUILT =
  "local function func(text) return cuda.library { file = 'libm1.so', functions = text }"
  .. ":func(text:match '([%w_]+)%(') end "
  .. "local WEIGH = 'double weigh(const float *x, int n, double, int8_t)'"

t.test("a built library is called by prototype", function()
  local files = { ["libm1.so"] = build(t.folder(), 0), ["text.so"] = "not a library" }
  local x = 'host.alloc("f32", 4):fill "iota"'
  outcomes(BUILT, {
    { "assert(func(WEIGH):call { args = { " .. x .. ", 4, 0.5, -2 } } == -0.5)" },
    { 'assert(func "const char *name(void)":call() == "mine")' },
    { "func(WEIGH):call { args = { " .. x .. ", 4, 1, 200 } }", "failed", "fits i8" },
    { 'func "int absent(int)"', "failed", "exports no such symbol" },
    { 'func "int variable()"', "failed", "it is a variable" },
    { 'func "weigh(int)"', "failed", "needs a return type and a name" },
    { 'func "int weigh(Thing)"', "failed", "the type 'Thing' is not known" },
    { 'func "int weigh(int, ...)"', "failed", "a function with ... cannot be called" },
    { 'cuda.library { file = "text.so", functions = "int f()" }', "failed", "text.so" },
    { 'cuda.library { file = "none.so", functions = "int f()" }', "failed", "none.so" },
  }, { "--trust", files = files })
end)

t.test("a prototype's FP8 pointers take buffers of just that format", function()
  local function call(pointee, element)
    local form = 'func "double weigh(%s *, int, double, int8_t)"'
      .. ':call { args = { host.alloc("%s", 4), 1, 1, 0 } }'
    return form:format(pointee, element)
  end
  outcomes(BUILT, {
    { call("__nv_fp8_e4m3", "f8e4m3") },
    { call("__nv_fp8_e5m2", "f8e5m2") },
    { call("__nv_fp8_e5m2", "f8e4m3"), "failed", "must be a buffer of f8e5m2" },
  }, { "--trust", files = { ["libm1.so"] = build(t.folder(), 0) } })
end)

t.test("a file that is no whole library for this machine is refused with the reason", function()
  local whole = build(t.folder(), 0)
  local function patched(offset, bytes)
    return whole:sub(1, offset) .. bytes .. whole:sub(offset + #bytes + 1)
  end
  local files = {
    ["empty.so"] = "",
    ["cut.so"] = whole:sub(1, #whole // 2),
    ["object.so"] = patched(16, "\1\0"), -- e_type
    ["foreign.so"] = patched(18, "\8\0"), -- e_machine
  }
  outcomes('local function load(file) cuda.library { file = file, functions = "int f()" } end', {
    { 'load "empty.so"', "failed", "is not a shared library for 64-bit Linux" },
    { 'load "cut.so"', "failed", "is damaged or cut short" },
    { 'load "object.so"', "failed", "link it with -shared" },
    { 'load "foreign.so"', "failed", "another kind of processor" },
  }, { "--trust", files = files })
end)

t.test("each side of an A/B run calls its own library, and a resumed run sees a new one", function()
  local script = BUILT
    .. [[
    benchmark "b" { setup = function()
      local value = func(WEIGH):call { args = { host.alloc("f32", 1):fill(0), 1, 1, 0 } }
      return { clock = "manual", run = function() return value end }
    end }]]
  local folder = t.folder { ["s.lua"] = script, ["a/x"] = "", ["b/x"] = "" }
  build(folder .. "/a", 1)
  build(folder .. "/b", 2)
  local function times(...)
    t.command { t.sim, "run", "s.lua", "--trust", "--max-time", "0.01", cwd = folder, ... }
    return require("gpubench.json").decode(t.read(folder .. "/r.json")).cases[1].time.estimate_s
  end
  t.equal(times("--kernels", "a", "--out", "r.json"), 1)
  build(folder .. "/a", 3)
  t.equal(times("--kernels", "a", "--out", "r.json", "--resume"), 3)
  local words = { t.sim, "run", "s.lua", "--trust", "--kernels", "b", "--kernels", "a" }
  words.cwd = folder
  t.contains(t.command(words).stdout, "1.500 slower")
end)
