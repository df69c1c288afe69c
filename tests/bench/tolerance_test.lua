-- make bench-tolerance: how often the default tolerance accuses a right version of an operation,
-- and passes a wrong one, beside two peers. Without a card it runs on the CPU. SMALL=true only
-- tries the code, since the labels are for the full sizes. TORCH_PYTHON names the interpreter, and
-- VERBOSE=1 lists the default's mistakes.
local figures = require "figures"
local json = require "gpubench.json"
local t = require "testing"

local REFERENCES = { f64 = "the answer in f64", eager = "eager PyTorch in the same type" }

local function count(cases, label, rule)
  local all, mistakes = 0, {}
  for _, case in ipairs(cases) do
    for version, passed in pairs(case.metrics) do
      local is_counted = version:find("^" .. label)
      all = all + (is_counted and 1 or 0)
      if is_counted and (passed:find(rule, 1, true) ~= nil) ~= (label == "right") then
        mistakes[#mistakes + 1] = version
      end
    end
  end
  table.sort(mistakes)
  return all, mistakes
end

local function report(cases, reference, rule)
  for _, label in ipairs { "right", "wrong" } do
    local all, mistakes = count(cases, label, rule .. "/" .. reference)
    local form = label == "right" and "  %s accuses %d of %d right" or "  %s passes %d of %d wrong"
    local target = rule == "gpubench" and 2 or nil
    figures.row(form:format(rule, #mistakes, all), 100 * #mistakes / all, "%", target)
    if target and os.getenv "VERBOSE" then print("    " .. table.concat(mistakes, "\n    ")) end
  end
end

t.test("the default tolerance on the corpus", function()
  local out = t.folder() .. "/r.json"
  local ran = t.command {
    t.real, "run", t.source .. "/bench/tolerance/versions.lua", "--trust", "--out", out,
    "--python", os.getenv "TORCH_PYTHON" or "python3",
    "--axis", "small=" .. (os.getenv "SMALL" or "false"),
  }
  ran.cases = json.decode(assert(t.read(out), ran.stderr)).cases
  local cases = t.all_ok(ran)
  for _, reference in ipairs { "f64", "eager" } do
    print("against " .. REFERENCES[reference])
    for _, rule in ipairs { "gpubench", "assert_close", "kernelbench" } do
      report(cases, reference, rule)
    end
    print "  in the half that was written after the rule was fixed"
    report({ cases[2] }, reference, "gpubench")
  end
end)
