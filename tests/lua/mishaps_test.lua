-- A failure that was the machine's is not kept as the case's own, and a killed run leaves nothing.
local isolated = require "isolated"
local start = require "background"
local t = require "testing"

local folder, run = isolated.folder, isolated.run

-- The scripts look for files through a shell, since --resume would notice one that io.open tried.

local function statuses(ran)
  local list = {}
  for i, case in ipairs(ran.cases) do
    list[i] = case.status
  end
  return list
end

for _, signal in ipairs { "KILL", "TERM" } do
  t.test("a case whose worker gets SIG" .. signal .. " is tried again, and on --resume", function()
    local script = ([[benchmark "b" { axes = { k = { "once", "until_cured" } }, setup = function(p)
      if os.execute("test -e " .. p.k) then return {} end
      os.execute "touch once; kill -%s $PPID"
    end }]]):format(signal)
    local place = folder(script)
    t.equal(statuses(run(place)), { "ok", "crashed" })
    t.write(place .. "/until_cured", "")
    t.equal(statuses(run(place, { "--resume" })), { "ok", "ok" })
  end)
end

-- The host compiler that nvcc calls finds the disk full until there is a file `cured`.
local function with_compiler(script)
  local place = folder(script)
  t.write(place .. "/g++", ([[#!/bin/sh
[ -e %s/cured ] && exec g++ "$@"
echo "cc1plus: fatal error: cannot write: No space left on device" >&2
exit 1
]]):format(t.quote(place)))
  isolated.shell(place, "chmod +x g++")
  return place, { NVCC_CCBIN = place .. "/g++" }
end

local BY_NVCC = [[cuda.kernel { source = "__global__ void k() {}", name = "k", compiler = "nvcc" }]]

t.test("--resume builds again after a full disk, and keeps a failure of the case's own", function()
  local place, env = with_compiler(([[
    benchmark "built" { setup = function() %s return {} end }
    benchmark "wrong" { setup = function() print "set up" error "its own" end }]]):format(BY_NVCC))
  t.equal(statuses(run(place, { env = env })), { "failed", "failed" })
  t.write(place .. "/cured", "")
  local ran = run(place, { "--resume", env = env })
  t.equal({ statuses(ran), isolated.count(ran, "set up") }, { { "ok", "failed" }, 0 })
end)

t.test("a resumed search tries the case that a full disk cost it, and finds the winner", function()
  local script = [[benchmark "b" { axes = { k = { 1, 2, 3 } }, tune = { "k" }, setup = function(p)
    if p.k == 1 and not os.execute "test -e cured" then
      assert(assert(io.open("/dev/full", "w")):write("x"):flush())
    end
    return { clock = "manual", run = function() return p.k * 1e-3 end }
  end }]]
  local place = folder(script)
  t.equal(run(place, { verb = "tune" }).results.best[1].id, "s/b/k=2")
  t.write(place .. "/cured", "")
  t.equal(run(place, { "--resume", verb = "tune" }).results.best[1].id, "s/b/k=1")
end)

t.test("a case that lacks memory is tried again once the lane's other workers are gone", function()
  local script = [[benchmark "holds" { setup = function() call("m.py", "hold") return {} end }
    benchmark "needs" { setup = function()
      assert(os.execute "flock -n memory true", "CUDA out of memory")
      return {}
    end }]]
  local source = "import fcntl\nfile = open('memory', 'w')\n"
    .. "def hold(): fcntl.flock(file, fcntl.LOCK_EX)"
  t.equal(statuses(run(folder(script, { ["m.py"] = source }))), { "ok", "ok" })
end)

-- The program holds a pipe open, so reading to its end waits for that program's.
local function outlives_supervisor(place, env)
  isolated.shell(place, "mkfifo pipe")
  local words = { t.sim, "run", "s.lua", "--trust", "--python=/usr/bin/python3", "--no-cache" }
  words.cwd, words.env = place, env
  local job <close> = start(words)
  local pipe <close> = assert(io.open(place .. "/pipe"))
  assert(pipe:read "l")
  job:signal "KILL"
  return pipe:read "a" ~= ""
end

local LINGER = "{ echo started; sleep 120; echo survived; } > pipe"

t.test("nvcc's processes end with a supervisor that is killed", function()
  local place, env = with_compiler(('benchmark "b" { setup = function() %s end }'):format(BY_NVCC))
  t.write(place .. "/g++", ("#!/bin/sh\ncd %s\n%s"):format(t.quote(place), LINGER))
  t.equal(outlives_supervisor(place, env), false)
end)

t.test("so do those that a Python case has started", function()
  local script = 'benchmark "b" { setup = function() call("m.py", "os.system", %q) end }'
  t.equal(outlives_supervisor(folder(script:format(LINGER), { ["m.py"] = "import os" })), false)
end)
