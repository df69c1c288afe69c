-- The command: parses the arguments and runs one verb, or serves as a child of another gpubench.
local cli = require "cli"

---Each is a file in verbs/, in the order that --help shows.
local VERBS = { "run", "list", "check", "devices", "report", "compare", "pack" }

---@class Verb
---@field declare fun(parser: table) adds the verb's command to the parser
---@field run fun(args: table): integer gives the exit status

local function build_parser()
  local parser = require "argparse"("gpubench", "Runs GPU benchmarks written as short Lua scripts.")
  parser:command_target "verb"
  parser:help_max_width(100):usage_max_width(100)
  parser:flag("--version", "Show the version and exit."):action(function()
    cli.print("gpubench " .. cli.VERSION .. "\n")
    os.exit(cli.EXIT.ok)
  end)
  for _, name in ipairs(VERBS) do
    require("verbs." .. name).declare(parser)
  end
  return parser
end

---@param args string[]
---@return integer
local function dispatch(args)
  local parser = build_parser()
  if #args == 0 then
    io.stderr:write(parser:get_help(), "\n")
    return cli.EXIT.usage
  end
  local parsed, result = parser:pparse(args)
  if not parsed then
    local verb = package.loaded["verbs." .. args[1]] and args[1] .. " " or ""
    cli.refuse("%s\nTry 'gpubench %s--help'.", result, verb)
  end
  return require("verbs." .. result.verb).run(result)
end

---@param args string[]
---@return integer status
return function(args)
  local parent = args[1] == "--worker" and require("gpubench.process").parent()
  if parent then return require "worker"(parent) end
  return cli.catch(dispatch, args)
end
