-- gpubench pack: one self-contained script.
local flags = require "cli.flags"

---@type Verb
return {
  declare = function(parser)
    local command = parser:command("pack", "Write a script and all that it needs as one file.")
    command:argument("script", "A script, or the name of a bundled one."):argname "SCRIPT"
    command:option("--out", "The .lua file to write."):argname("FILE"):count(1)
    command
      :option("--add", "One more file, by the name that the script uses; may be repeated.")
      :argname("NAME")
      :count "*"
    flags.declare(command, "kernels arch timeout trust python build-timeout")
  end,

  run = function(args)
    return require "cli.packer"(args, flags.options(args))
  end,
}
