-- gpubench help: a verb's help, and the files that teach man, bash and editors about gpubench.
local console = require "common.console"
local embedded = require "gpubench.embedded"

local root ---@type table the parser

---@return string
local function definitions()
  local parts = { "---@meta _\n" }
  for _, path in ipairs(embedded.list "bindings/types/") do
    parts[#parts + 1] = assert(embedded.read(path)):gsub("^%-%-%-@meta[^\n]*\n", "")
  end
  return table.concat(parts, "\n")
end

local WRITERS = {
  man = function() return require "cli.help.man"(root) end,
  bash = function() return require "cli.help.bash"(root) end,
  lua = definitions,
}

---@param name string?
---@return string
local function help_of(name)
  if not name then return root:get_help() .. "\n" end
  local known = {}
  for _, command in ipairs(root._commands) do
    known[command._name] = command
  end
  if not known[name] then
    console.refuse("there is no verb '%s'%s", name, console.suggest(name, known))
  end
  return known[name]:get_help() .. "\n"
end

---@type Verb
return {
  declare = function(parser)
    root = parser
    local command = parser:command("help", "Show a verb's flags and examples.")
    command:argument("topic", "The verb; with none, all of them."):argname("VERB"):args "?"
    command
      :option("--format", "Print the man page, bash's completion, or Lua definitions for editors.")
      :choices { "man", "bash", "lua" }
  end,

  run = function(args)
    if args.format and args.topic then console.refuse "--format covers every verb; name none" end
    console.print(args.format and WRITERS[args.format]() or help_of(args.topic))
    return console.EXIT.ok
  end,
}
