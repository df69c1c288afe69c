-- Several cards at once, and two runs on one card, on the simulated driver.
local files = require "gpubench.files"
local json = require "gpubench.json"
local start = require "background"
local t = require "testing"

-- Each card's worker waits for the others, so the first case ends only if all run at once.
local MEETING = [[
  benchmark "meet" { setup = function()
    local mine = cuda.device().index
    io.open("here" .. mine, "w"):close()
    while not (io.open "here0" and io.open "here1" and io.open "here2") do
      os.execute "sleep 0.01"
    end
    return { metrics = { index = mine } }
  end }
  benchmark "crash" { setup = function()
    if cuda.device().index == 1 then os.exit(9) end
    return {}
  end }
  benchmark "after" { setup = function() print "after" cuda.sync() return {} end }]]

t.test("all cards work at once, and a crash on one leaves the others alone", function()
  local env = { SIM_DEVICES = "3" }
  local ran, seen = t.run(t.sim, MEETING, { "--device=all", "--trust", env = env }), {}
  for i, case in ipairs(ran.cases) do
    seen[i] = case.device .. " " .. case.status
    if case.benchmark == "meet" then t.equal(case.metrics.index, case.device) end
  end
  t.equal(table.concat(seen, ", "), "0 ok, 1 ok, 2 ok, 0 ok, 1 crashed, 2 ok, 0 ok, 1 ok, 2 ok")

  local resumed = t.command {
    t.sim,
    "run",
    "s.lua",
    "--out=r.json",
    "--device=all",
    "--trust",
    "--resume",
    cwd = ran.folder,
    env = { SIM_DEVICES = "4" },
  }
  t.equal(resumed.stderr, "gpubench: resuming: 9 kept, 3 to measure\nafter\n")
end)

t.test("--device N is that card alone", function()
  local source =
    'benchmark "b" { setup = function() return { metrics = { index = cuda.device().index } } end }'
  local ran = t.run(t.sim, source, { "--device=2", env = { SIM_DEVICES = "3" } })
  t.equal({ #ran.cases, ran.cases[1].device, ran.cases[1].metrics.index }, { 1, 2, 2 })
  t.equal({ #ran.results.devices, ran.results.devices[1].index }, { 1, 2 })
end)

local SHARED = [[
  benchmark "first" { setup = function() print("card " .. cuda.device().uuid) return {} end }
  benchmark "host" { setup = function()
    while not io.open "go" do os.execute "sleep 0.01" end
    return {}
  end }
  benchmark "waits" { setup = function()
    cuda.sync()
    return { metrics = { in_turn = tostring(io.open "released" ~= nil) } }
  end }]]

t.test("a case waits for a card that is in use, and the wait is not its time", function()
  local folder = t.folder { ["s.lua"] = SHARED }
  local job <close> = start {
    t.stopped,
    "run",
    "s.lua",
    "--trust",
    "--out=r.json",
    cwd = folder,
    env = { GPUBENCH_LOCKS = folder },
  }
  local uuid = job:wait_for("^card "):sub(6)
  local lock <close> = assert(files.open_shared(("%s/gpubench-%s.lock"):format(folder, uuid)))
  assert(files.lock(lock, "wait"))
  t.write(folder .. "/go", "")
  assert(job:wait_for "device 0 is in use by another run")
  t.spend(folder, 1000)
  t.write(folder .. "/released", "")
  files.lock(lock, "release")
  t.equal(job:finish(), 0)
  t.equal(json.decode(t.read(folder .. "/r.json")).cases[3].metrics.in_turn, "true")
end)

t.test("where no lock can be made, the case is measured with a warning", function()
  local source = 'benchmark "b" { setup = function() cuda.sync() return {} end }'
  local ran = t.run(t.sim, source, { env = { GPUBENCH_LOCKS = t.folder() .. "/absent" } })
  t.contains(t.all_ok(ran)[1].warnings[1], "other runs on this card cannot be kept out")
end)

local HOLDS = [[benchmark "b" { axes = { holds = { false, true } }, setup = function(p)
  if p.holds == (os.getenv "HOLD" ~= nil) then cuda.sync() end
  if p.holds then print "resting" os.execute "sleep 600" end
  return {}
end }]]

t.test("the wait for a card has a limit, and names who has it", function()
  local folder = t.folder { ["holder.lua"] = HOLDS }
  local env = { GPUBENCH_LOCKS = folder, HOLD = 1 }
  local holder <close> = start { t.sim, "run", "holder.lua", "--trust", cwd = folder, env = env }
  holder:wait_for "resting"
  local source = 'benchmark "b" { setup = function() cuda.sync() return {} end }'
  local ran = t.run(t.sim, source, { "--wait=0.2", env = env })
  t.equal({ ran.status, ran.results.complete }, { 2, false })
  t.contains(ran.stderr, "gave up on device 0 after waiting 0.2 s for ")
  if t.read "/proc/locks" then
    t.contains(ran.stderr, ("process %d (%s run holder.lua"):format(holder.pid, t.sim))
  end
  holder:signal "TERM"
  holder:finish()
end)

t.test("a run that waits its turn is not taken for another process on the card", function()
  local folder = t.folder { ["other.lua"] = HOLDS }
  local env = { GPUBENCH_LOCKS = folder }
  local other <close> = start { t.sim, "run", "other.lua", "--trust", cwd = folder, env = env }
  other:wait_for "resting"
  local cases = t.all_ok(t.run(t.sim, [[
    benchmark "b" { axes = { others = { 1, 2 } }, setup = function(p)
      cuda.sim { others = p.others }
      cuda.sync()
      cuda.sim_await_sensors()
      return { clock = "host", run = function() cuda.sync() end }
    end }]], { "--trust", "--max-time=0.05", env = env }))
  t.equal(table.concat(cases[1].warnings):find "another process", nil)
  t.contains(table.concat(cases[2].warnings), "another process")
  other:signal "TERM"
  other:finish()
end)

-- The worker of card 0 cannot end until card 1 has been through its second round.
t.test("a worker that is slow to end holds up no other card", function()
  local ran = t.run(t.sim, [[
    benchmark "b" { setup = function()
      local index = cuda.device().index
      local marks = io.open("rounds" .. index, "a+"):write "x"
      marks:close()
      local function await(name, text)
        for _ = 1, 3000 do
          local file <close> = io.open(name)
          if file and file:read "a" == text then return end
          os.execute "sleep 0.01"
        end
        io.stderr:write "held up\n"
      end
      if index == 1 then await("ending", "") end
      _G.farewell = index == 0 and setmetatable({}, { __gc = function()
        io.open("ending", "w"):close()
        await("rounds1", "xx")
      end })
      package.loaded.farewell = _G.farewell
      return { clock = "manual", run = function() return 1e-3 end }
    end }]], { "--device=all", "--repeat=2", "--trust", env = { SIM_DEVICES = "2" } })
  t.equal({ ran.status, ran.stderr }, { 0, "" })
end)
