-- gpubench list: print the case ids.
local console = require "common.console"
local flags = require "cli.flags"

---@type Verb
return {
  declare = function(parser)
    local command = parser:command("list", "Print the case ids of scripts, or of all bundled ones.")
    flags.declare_paths(command)
    flags.declare(command, "filter axis shard seed kernels timeout trust")
  end,

  run = function(args)
    local options, suite = flags.options(args), require "cli.suite"
    local scripts = #options.paths > 0 and suite.find(options.paths) or suite.bundled()
    local plan, lines = require("supervisor.plan").make(scripts, options), {}
    for i, case in ipairs(plan.cases) do
      lines[i] = case.id .. "\n"
    end
    console.print(table.concat(lines))
    return plan.broken and console.EXIT.usage or console.EXIT.ok
  end,
}
