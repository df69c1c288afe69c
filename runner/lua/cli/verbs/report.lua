-- gpubench report: merge result files and render them.
local cli = require "common.console"
local command = require "cli.reports"

---The distributions are a third of a file, and only two formats have them.
local function unused_keys(args)
  local formats = { [args.format or "terminal"] = true }
  for _, path in ipairs(args.out) do
    formats[require("report").format_of(path)] = true
  end
  return not (formats.json or formats.html) and { cases = { time = { quantiles_s = true } } } or nil
end

---@type Verb
return {
  declare = function(parser)
    local verb = parser:command("report", "Merge result files, such as shards, and render them.")
    verb:argument("results", "A file that --out NAME.json wrote."):argname("RESULTS"):args "+"
    command.declare_outputs(verb, { "gbench", "json", "csv", "md" })
  end,

  run = function(args)
    command.test_outputs(args.out)
    local report, sources = require "report", {}
    for i, path in ipairs(args.results) do
      sources[i] = { path = path, results = command.read(path, unused_keys(args)) }
    end
    local merged, notes = require "results.merge"(sources)
    if not merged then
      return cli.refuse("%s", notes[1]) --[[@as integer]]
    end
    for _, note in ipairs(notes) do
      cli.note("%s", note)
    end
    local written = command.write_outputs(args.out, function(format, write)
      return report.render(merged, format, { write = write })
    end)
    local style = { colour = cli.colour(), brief = #args.out > 0 }
    cli.print(report.render(merged, args.format or "terminal", style))
    return written and cli.EXIT.ok or cli.EXIT.usage
  end,
}
