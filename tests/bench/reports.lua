-- Times `report` and `compare` on 100,000 made-up cases and a page of 10,000, and counts the
-- verdicts on simulated runs. A figure that misses its target fails.
local browser = require "browser"
local now = require("gpubench.process").now
local records = require "records"
local report = require "report"
local simulated = require "simulated_runs"
local t = require "testing"

local CASES, MOST_SECONDS, MOST_PAGE_SECONDS = 100000, 10, 3

local function figure(name, value, unit, target, is_met)
  print(("%-62s %6s %-7s target %s"):format(name, value, unit, target))
  t.test(name, function() assert(is_met, "the target is missed") end)
end

local function time_under(name, seconds, most)
  figure(name, ("%.2f"):format(seconds), "s", "under " .. most, seconds < most)
end

local folder = t.folder()

local function save(name, run)
  t.write(folder .. "/" .. name, report.render(run, "json"))
end

local function write_inputs()
  math.randomseed(1)
  save("new.json", records.large(CASES))
  local run = records.large(CASES)
  save("base.json", run)
  local cases = run.cases
  for shard = 0, 3 do
    run.cases, run.options.shard = {}, shard .. "/4"
    for i = shard + 1, CASES, 4 do
      run.cases[#run.cases + 1] = cases[i]
    end
    save(shard .. ".json", run)
  end
end

write_inputs()
collectgarbage()
for _, line in ipairs {
  "report base.json",
  "report base.json --out r.csv",
  "report base.json --out r.md",
  "report base.json --out r.html",
  "report base.json --format gbench",
  "report 0.json 1.json 2.json 3.json --out r.json",
  "compare base.json new.json",
  "compare base.json new.json --out c.html",
} do
  local began = now()
  local command = t.quote(t.real) .. " " .. line .. " >out"
  local ran = t.command { "time", "-f", "%U %S %M", "sh", "-c", command, cwd = folder }
  t.equal(ran.status, 0, ran.stderr)
  time_under(line, now() - began, MOST_SECONDS)
  local user, system, kib = ran.stderr:match "(%S+) (%S+) (%d+)\n$"
  print(("  %.2f s of CPU, %.0f MB"):format(user + system, kib * 1024 / 1e6))
end

t.test("the page", function()
  local page = browser.ask(report.render(records.large(10000), "html"), [[
    const timed = action => {
      const began = performance.now();
      action();
      document.body.getBoundingClientRect();
      return (performance.now() - began) / 1000;
    };
    const opened = performance.now() / 1000;
    return [opened, timed(() => $$("th button")[2].click()), timed(() => type("b"))];]])
  for i, step in ipairs { "open", "sort", "filter" } do
    time_under("a page of 10,000 cases: " .. step, page[i], MOST_PAGE_SECONDS)
  end
end)

for _, repeats in ipairs { 1, 5 } do
  local setting = { cases = 100, repeats = repeats, noise = 0.01 }
  local name = ("100 cases, 1%% noise, --repeat %d: "):format(repeats)
  local alarms, caught = simulated.alarms(setting), simulated.alarms(setting, 1.05)
  figure(name .. "unchanged, exit 1", alarms, "of 200", "at most 2", alarms <= 2)
  figure(name .. "one 5% slower, caught", caught, "of 200", repeats == 5 and "190" or "none",
    repeats == 1 or caught >= 190)
end
