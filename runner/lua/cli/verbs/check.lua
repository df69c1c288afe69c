-- gpubench check: with no GPU, run every setup and one call on a dry device.
local console = require "common.console"
local flags = require "cli.flags"
local units = require "common.units"

local STATUSES = { "ok", "failed", "crashed", "timeout", "skipped" }

---One line for each benchmark's cases that ended the same way.
---@param cases table[]
---@return string
local function summarise(cases)
  local groups, index, totals = {}, {}, {}
  for _, case in ipairs(cases) do
    local name = case.id == case.script and case.id or case.script .. "/" .. case.benchmark
    local key = table.concat({ name, case.status, case.message or "" }, "\0")
    if not index[key] then
      index[key] = { name = name, first = case, count = 0 }
      groups[#groups + 1] = index[key]
    end
    index[key].count, totals[case.status] = index[key].count + 1, (totals[case.status] or 0) + 1
  end
  local lines, counts = {}, {}
  for _, group in ipairs(groups) do
    local case, count = group.first, group.count
    local what = case.status == "ok" and ("%s (%s)"):format(group.name, units.count(count, "case"))
      or case.id .. (count > 1 and (" and %d more"):format(count - 1) or "")
    lines[#lines + 1] = ("%-8s %s"):format(case.status, what)
    lines[#lines + 1] = case.message and (("\n" .. case.message):gsub("\n", "\n         "):sub(2))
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
  end,

  run = function(args)
    local options, suite = flags.options(args), require "cli.suite"
    local scripts = #options.paths > 0 and suite.find(options.paths) or suite.bundled()
    local cases, work = require "supervisor.dry"(scripts, options)
    console.print(summarise(cases))
    return require("supervisor.assemble").exit_status(work, cases)
  end,
}
