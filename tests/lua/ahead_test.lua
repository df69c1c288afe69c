-- Compilers that work ahead of the cases. The scripts look at them through /proc.
local t = require "testing"

-- `compilers()` gives the state of each other worker of this run, such as "R" or "T".
local PRELUDE = [[
local function stat(pid)
  local file <close> = io.open("/proc/" .. pid .. "/stat")
  return (file and file:read "a" or ""):match "^(%d+) %b() (%a) (%d+)"
end
local function compilers()
  local own, _, parent = stat "self"
  local states, pids <close> = {}, io.popen "ls /proc"
  for name in pids:lines() do
    local pid, state, its_parent = stat(name)
    local is_other = name == pid and its_parent == parent and pid ~= own and state ~= "Z"
    states[#states + 1] = is_other and state or nil
  end
  return table.concat(states)
end
local function await(condition)
  for _ = 1, 600 do
    if condition() then return end
    os.execute "sleep 0.05"
  end
  error "it did not happen"
end
local function entries()
  local scripts_own = "grep -rLs -e gpubench_flush -e gpubench_sweep cache/gpubench/?/"
  local count <close> = io.popen(scripts_own .. " | wc -l")
  return count:read "n"
end
local function kernel(n)
  local source = "__global__ void k(int *x) { *x = N; }"
  local compiled = cuda.kernel { source = source, name = "k", defines = { N = n } }
  return compiled:bind { grid = 1, args = { cuda.alloc("i32", 1) } }
end
]]

local function run(verb, source, ...)
  local folder = t.folder { ["s.lua"] = PRELUDE .. source }
  local env = { XDG_CACHE_HOME = folder .. "/cache" }
  local function again(...)
    return t.command { cwd = folder, env = env, t.sim, verb, "s.lua", "--trust", "--jobs=3", ... }
  end
  return again(...), folder, again
end

for _, verb in ipairs { "check", "run" } do
  t.test("later cases are compiled while the first is under way, in " .. verb, function()
    local ran = run(
      verb,
      [[
      benchmark "b" { axes = { n = range(1, 6), size = { 1, 2, 3 } }, setup = function(p)
        local launch = kernel(p.n)
        if p.n + p.size == 2 then await(function() return entries() >= 6 end) end
        return { run = launch }
      end }]]
    )
    t.equal(ran.status, 0, ran.stdout)
  end)
end

t.test("a script prints and acts once, and a warm cache starts no compiler", function()
  local ran, folder, again = run(
    "run",
    [[
    print "top"
    benchmark "b" { axes = { n = range(1, 4) }, setup = function(p)
      print("case", p.n)
      local launch = kernel(p.n)
      local log <close> = assert(io.open("log", "a"))
      log:write(p.n)
      if p.n == 1 then await(function() return entries() >= 4 end) end
      return { run = launch, metrics = { compilers = "<" .. compilers() .. ">" } }
    end }]]
  )
  t.equal(ran.status, 0, ran.stdout)
  t.equal(t.read(folder .. "/log"), "1234")
  t.equal(ran.stderr, "top\ntop\ncase\t1\ncase\t2\ncase\t3\ncase\t4\n")
  t.equal(select(2, again().stdout:gsub("<>", "")), 4)
end)

t.test("they rest while the host is timed, and go on after", function()
  local ran = run(
    "run",
    [[
    benchmark "b" { axes = { n = range(1, 3) }, setup = function(p)
      kernel(p.n)
      await(function() return compilers():find "^[^T]+$" end)
      local calls = 0
      return { clock = "manual", run = function()
        calls = calls + 1
        if calls == 2 then await(function() return compilers():find "^T+$" end) end
        return 1
      end }
    end }]]
  )
  t.equal(ran.status, 0, ran.stdout)
end)

t.test("a case that hangs or fails there costs nothing", function()
  local ran = run(
    "run",
    [[
    benchmark "b" { axes = { n = range(1, 6) }, setup = function(p)
      local is_ahead = not pcall(function() return io.open end)
      while is_ahead and p.n % 2 == 0 do end
      assert(not is_ahead)
      return { run = kernel(p.n) }
    end }]]
  )
  t.equal({ ran.status, ran.stderr }, { 0, "" }, ran.stdout)
end)

t.test("a compile error reads the same when another process met it first", function()
  local source = [[
    benchmark "b" { axes = { n = { "1", "oops" } }, setup = function(p)
      local launch = kernel(p.n)
      if compilers() ~= "" then await(function() return entries() >= 2 end) end
      return { run = launch }
    end }]]
  local ahead, alone = run("check", source), run("check", source, "--jobs", "1")
  t.contains(alone.stdout, 'identifier "oops" is undefined')
  t.equal(ahead.stdout, alone.stdout)
end)
