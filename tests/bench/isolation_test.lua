-- make bench-isolation: whether 20 PyTorch cases read the same in their order, reversed and each
-- alone, and what a fresh process and 100 small cases cost. It is all one run, with one import.
local figures = require "figures"
local limited = require "limited"
local need = require "need"
local t = require "testing"
local targets = require "targets"

local MOST_SHARE, MOST_SECONDS_APART = 0.02, 0.2e-6
local MOST_FRESH_S, MOST_HUNDRED_S = 1.5, 2.5

-- Each pass has its own copy of a module, and so its own processes. The pass "alone" has one for
-- each case. Only the first case has a second round: the others are skipped there.
local PRELUDE = [==[
local FUNCTIONS = [[import os, torch
def matmul(x): return x @ x
def softmax(x): return x.softmax(-1)
def chain(x): return (x.sin() * x + 1).relu() * x.cos()
]]
local MODULES = {
  plain = FUNCTIONS,
  tf32 = FUNCTIONS .. "torch.set_float32_matmul_precision('high')\n",
  compiler = FUNCTIONS .. "compiled = torch.compile(chain)\n",
}
local function case(label, copy, module, name, n)
  if label ~= "first" and io.open "second_round" then skip "one round is enough" end
  local ops = python.module { source = MODULES[module] .. "# " .. copy, arrays = "torch" }
  local x, pid = cuda.alloc("f32", n * n):fill "normal":reshape(n, n), ops:func "os.getpid":call()
  return { run = ops:func(name):bind { args = { x } }, cache = "warm", metrics = function()
    print("ended", label, pid, package.loaded["gpubench.process"].now())
    return {}
  end }
end
benchmark "first" { setup = function() return case("first", "", "plain", "softmax", 64) end }
benchmark "crash" { setup = function()
  local ops = python.module { source = MODULES.plain .. "# ", arrays = "torch" }
  ops:func "os._exit":call { args = { 9 } }
end }
benchmark "small" { axes = { n = range(64, 164) }, setup = function(p)
  return case("small", "", "plain", "softmax", p.n)
end }
]==]
local MARK = [[benchmark "mark" { setup = function() io.open("second_round", "w") return {} end }]]

local CASES = [[
plain matmul 512, plain matmul 1024, compiler compiled 1024, tf32 matmul 512, tf32 matmul 1024,
plain matmul 768, plain softmax 1024, compiler chain 1024, tf32 matmul 1536, plain chain 512,
compiler compiled 1536, plain matmul 1536, tf32 softmax 1024, compiler matmul 1024,
plain softmax 1536, tf32 matmul 768, compiler softmax 512, plain chain 1024, tf32 chain 512,
plain matmul 256,]]

local function orders_script(labels)
  local lines = { PRELUDE }
  for _, pass in ipairs { "forward", "reversed", "alone" } do
    for i = 1, #labels do
      local label = labels[pass == "reversed" and #labels + 1 - i or i]
      local name = pass .. " " .. label
      local form = "benchmark %q { setup = function() return case(%q, %q, %q, %q, %d) end }"
      local copy = pass == "alone" and name or pass
      table.insert(lines, form:format(name, name, copy, label:match "(%S+) (%S+) (%S+)"))
    end
  end
  return table.concat(lines, "\n") .. "\n" .. MARK
end

-- Each case in the order run: its label, the seconds since the case before it ended, and whether it
-- was the first in its process.
local function endings(ran)
  local list, seen, before = {}, {}, nil
  for label, pid, at in ran.stderr:gmatch "ended\t([^\t]+)\t(%d+)\t(%S+)" do
    list[#list + 1] = { label = label, seconds = before and at - before, is_first = not seen[pid] }
    seen[pid], before = true, at
  end
  return list
end

local function seconds_figure(name, seconds, most)
  local shown = seconds and ("%.2f"):format(seconds) or "none"
  targets.figure(name, shown, "s", "at most " .. most, seconds ~= nil and seconds <= most)
end

-- Prints a case's three times, and says whether they agree.
local function agrees(ran, label)
  local times, shown = {}, {}
  for i, pass in ipairs { "forward", "reversed", "alone" } do
    local time = (ran.cases["s/" .. pass .. " " .. label] or {}).time
    times[#times + 1] = time and time.estimate_s
    local doubt = time and (time.ci95_s[2] - time.ci95_s[1]) / 2 / time.estimate_s
    shown[i] = time and ("%9.2f ±%4.1f%%"):format(time.estimate_s * 1e6, 100 * doubt) or "none"
  end
  table.sort(times)
  local allowed = times[3] and math.max(MOST_SHARE * times[1], MOST_SECONDS_APART)
  local does = allowed and times[3] - times[1] <= allowed
  print(("%-24s %s %s"):format(label, table.concat(shown, " "), does and "" or "APART"))
  return does
end

local function show_costs(ended)
  local hundred, fresh, revived, repeated = 0, {}, nil, nil
  for i, ending in ipairs(ended) do
    if i > 1 and (ending.is_first or ending.seconds > 0.5) then
      local where = ending.is_first and ", in a fresh process" or ""
      print(("  %5.2f s for %s%s"):format(ending.seconds, ending.label, where))
    end
    if ending.label == "first" then
      repeated = ending.seconds
    elseif ending.label == "small" then
      hundred = hundred + (revived and ending.seconds or 0)
      revived = revived or ending.seconds
    elseif ending.label:find "^alone" and not ending.label:find "compiled" then
      table.insert(fresh, ending.seconds)
    end
  end
  local median = fresh[1] and figures.median(fresh)
  seconds_figure("a fresh process and a case: for another module (median)", median, MOST_FRESH_S)
  seconds_figure("the same after a crash", revived, MOST_FRESH_S)
  seconds_figure("the same for --repeat", repeated, MOST_FRESH_S)
  seconds_figure("100 small cases", ended[102] and hundred, MOST_HUNDRED_S)
end

t.gpu_test("20 cases of three modules, in their order, reversed and each alone", function()
  need.packages("python3", "torch")
  local labels, agreeing = {}, 0
  for label in CASES:gmatch "(%a[^,]*)," do
    labels[#labels + 1] = label
  end
  local files = { ["s.lua"] = orders_script(labels) }
  local ran = limited(150, files, { "--max-time=0.1", "--repeat=2" })
  print(("exit status %d\n%s"):format(ran.status, (ran.stderr:gsub("ended\t[^\n]*\n", ""))))
  for id, case in pairs(ran.cases) do
    if case.status ~= "ok" and id ~= "s/crash" then print(id, case.status, case.message) end
  end
  print(("%-25s %16s %16s %16s"):format("µs", "forward", "reversed", "alone"))
  for _, label in ipairs(labels) do
    agreeing = agreeing + (agrees(ran, label) and 1 or 0)
  end
  targets.figure("cases within 2% or 0.2 µs", agreeing, "", #labels, agreeing == #labels)
  show_costs(endings(ran))
end)
