-- The regression gate on the default suite, on a card, and under simulated noise.
-- PARTS picks among "unchanged", "planted" and "simulated"; RUNS is the number of unchanged runs;
-- KEEP names a folder for the result files.
local embedded = require "gpubench.embedded"
local json = require "gpubench.json"
local simulated = require "simulated_runs"
local t = require "testing"

local function wanted(part) return (os.getenv "PARTS" or part):find(part) end

local function figure(name, value, target, met)
  print(("%-62s %10s  target %s%s"):format(name, value, target, met and "" or "  MISSED"))
  io.stdout:flush()
end

-- Gives the exit status, the results, and the rows of the cases on the GPU clock and off the bus.
local function a_b(name, files, ...)
  files["old/.keep"], files["new/.keep"] = "", ""
  local folder = t.folder(files)
  local out = (os.getenv "KEEP" or folder) .. "/" .. name .. ".json"
  local ran =
    t.command { cwd = folder, t.real, "run", "--kernels=old", "--kernels=new", "--out", out, ... }
  local results, on_card, rows = json.decode(t.read(out)), {}, {}
  os.remove(out .. ".journal")
  for _, case in ipairs(results.cases) do
    on_card[case.id] = case.time and case.clock == "gpu" and not case.crosses_bus
  end
  local comparison = t.command { t.real, "compare", out, "--format=json" }
  for _, row in ipairs(json.decode(comparison.stdout).cases) do
    if on_card[row.id] then rows[#rows + 1] = row end
  end
  return ran.status, results, rows
end

local function show_cost(name, machine)
  local settling = machine.settling_s or 0
  local run = machine.elapsed_s - settling
  figure(name .. ": settling; the run", ("%.0f; %.0f s"):format(settling, run), "no longer",
    settling <= run)
end

local function count_and_name(rows, is_counted)
  local count = 0
  for _, row in ipairs(rows) do
    if is_counted(row) then
      count = count + 1
      print(("    %s: %s, %.3f"):format(row.id, row.verdict, row.ratio))
    end
  end
  return count
end

for run = 1, wanted "unchanged" and tonumber(os.getenv "RUNS" or 10) or 0 do
  t.gpu_test("unchanged", function()
    local name = "unchanged" .. run
    local status, results, rows = a_b(name, {})
    local unsure = count_and_name(rows, function(row) return row.verdict == "unsure" end)
    figure(name .. ": exit status", status, 0, status == 0)
    figure(("%s: unsure, of %d on the card"):format(name, #rows), unsure, "at most 2", unsure <= 2)
    show_cost(name, results.machine)
  end)
end

-- The second side counts each call as less than one operation, so that its time reads 5% longer
-- with the noise of the real work, a vendor's library included.
local PLANT = [[
  return function(declare)
    return function(name)
      return function(fields)
        local setup = fields.setup
        fields.setup = function(p)
          local result = setup(p)
          local is_planted = result.run and (result.clock or "gpu") == "gpu" and not p.to
          if is_planted then result.per = (result.per or 1) / FACTOR end
          return result
        end
        declare(name)(fields)
      end
    end
  end]]

local function planted_suite()
  local files = { ["old/plant.lua"] = PLANT:gsub("FACTOR", 1) }
  files["new/plant.lua"] = PLANT:gsub("FACTOR", 1.05)
  local words = {}
  for line in embedded.read("scripts/default.txt"):gmatch "\n([%l_][^\n]*)" do
    local name = line:match "^[^/]*" .. ".lua"
    if not files[name] then words[#words + 1] = name end
    local source = embedded.read("scripts/" .. name)
    files[name] = 'local benchmark = require "plant"(benchmark) ' .. source
    words[#words + 1] = "--filter=" .. line .. (line:find "/" and "" or "/*")
  end
  return files, words
end

if wanted "planted" then
  t.gpu_test("planted", function()
    local files, words = planted_suite()
    local _, results, rows = a_b("planted", files, table.unpack(words))
    local function is_long(row) return row.base_s >= 10e-6 end
    local long = 0
    for _, row in ipairs(rows) do
      long = long + (is_long(row) and 1 or 0)
    end
    local caught = long
      - count_and_name(rows, function(row) return is_long(row) and row.verdict ~= "slower" end)
    figure("5% planted in all cases from 10 µs: slower", caught .. " of " .. long, "90%",
      caught >= 0.9 * long)
    show_cost("planted", results.machine)
  end)
end

for _, way in ipairs(wanted "simulated" and {
  { "a/b" }, { "against", 5 }, { "files", 5 }, { "against", 1 }, { "files", 1 },
} or {}) do
  for _, noise in ipairs { "heavy tails", "two levels", "drift" } do
    local setting = { mode = way[1], repeats = way[2], noise = noise, size = 0.01, seed = 10000 }
    local alarms = simulated.settled(setting, 500).alarms
    setting.slower = { [3] = 1.05 }
    local name = ("%s%s, %s: exit 1; 5%% caught"):format(way[1],
      way[2] and " of " .. way[2] or "", noise)
    local caught = simulated.settled(setting, 100).caught
    figure(name, ("%.1f%%; %.0f%%"):format(100 * alarms, 100 * caught), "at most 1%",
      alarms <= 0.01001)
  end
end
