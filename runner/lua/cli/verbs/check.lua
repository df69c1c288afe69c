-- gpubench check: with no GPU, run every setup and one call on a dry device.
local console = require "common.console"
local figures = require "cli.figures"
local flags = require "cli.flags"
local units = require "common.units"

local STATUSES = { "ok", "failed", "crashed", "timeout", "skipped" }

---How many cases to try of a bundled benchmark with `tune`, unless its script was named.
local SAMPLE = 16

---@alias CaseGroup { name: string, status: string, cases: ResultCase[], text: string? }

---Gives a list of groups, and a function that adds a case to the group for its benchmark and key.
---@return CaseGroup[]
---@return fun(case: table, status: string, text: string?)
local function grouping()
  local groups, index = {}, {}
  local function add(case, status, text)
    local name = case.id == case.script and case.id or case.script .. "/" .. case.benchmark
    local key = table.concat({ name, status, text or "" }, "\0")
    if not index[key] then
      index[key] = { name = name, status = status, text = text, cases = {} }
      groups[#groups + 1] = index[key]
    end
    table.insert(index[key].cases, case)
  end
  return groups, add
end

---@param group CaseGroup
---@return string
local function describe(group)
  local what, count, text = group.cases[1].id, #group.cases, group.text
  if group.status == "ok" then
    what = ("%s (%s)"):format(group.name, units.count(count, "case"))
    text = figures.summarise(group.cases)
  elseif count > 1 then
    what = ("%s and %d more"):format(what, count - 1)
  end
  local detail = text and ("\n" .. text):gsub("\n", "\n         ") or ""
  return ("%-8s %s%s"):format(group.status, what, detail)
end

---One entry for each benchmark's cases that ended the same way, or that share a warning.
---@param cases table[]
---@return string
local function summarise(cases)
  local groups, add = grouping()
  local totals = {}
  for _, case in ipairs(cases) do
    totals[case.status] = (totals[case.status] or 0) + 1
    add(case, case.status, case.message)
    for _, warning in ipairs(case.warnings or {}) do
      add(case, "warning", warning)
    end
  end
  local lines, counts = {}, {}
  for i, group in ipairs(groups) do
    lines[i] = describe(group)
  end
  for _, status in ipairs(STATUSES) do
    counts[#counts + 1] = totals[status] and totals[status] .. " " .. status
  end
  lines[#lines + 1] = ("%s: %s\n"):format(units.count(#cases, "case"), table.concat(counts, ", "))
  return console.printable(table.concat(lines, "\n"))
end

---@type Verb
return {
  declare = function(parser)
    local command =
      parser:command("check", "With no GPU: compile, and try each case on a dry device.")
    flags.declare_paths(command)
    flags.declare(command, "arch filter axis shard seed kernels timeout no-skip trust")
    flags.declare(command, "python build-timeout jobs no-cache keep")
  end,

  run = function(args)
    local options, suite = flags.with_jobs(flags.options(args)), require "cli.suite"
    local scripts = #options.paths > 0 and suite.find(options.paths) or suite.bundled()
    options.sample = not options.paths[1] and not options.filter[1] and SAMPLE or nil
    local cases, work = require "supervisor.dry"(scripts, options)
    console.print(summarise(cases))
    return require("supervisor.assemble").exit_status(work, cases)
  end,
}
