-- gpubench compare: say what became faster or slower, and act as a gate.
local command = require "cli.reports"
local console = require "common.console"
local files = require "gpubench.files"
local flags = require "cli.flags"

---Most of a result file, and nothing that a comparison looks at.
local UNUSED = {
  cases = {
    params = true,
    rates = true,
    metrics = true,
    peak_fraction = true,
    checked = true,
    work = { bytes = true, flops = true, items = true },
    time = {
      quantiles_s = true,
      min_s = true,
      stdev_s = true,
      offset_s = true,
      samples = true,
      stop = true,
    },
    telemetry = { power_w = true, temperature_c = true },
  },
}

local function protect_inputs(args)
  local base, new = files.real_path(args.base), files.real_path(args.new or args.base)
  for _, path in ipairs(args.out) do
    local target = files.real_path(path)
    if target and (target == base or target == new) then
      console.refuse("--out %s would replace results that are being compared", path)
    end
  end
end

---@return Comparison
local function compare_files(args)
  local compare, base = require "compare", command.read(args.base, UNUSED)
  local options = {
    threshold = args.threshold,
    noise = args.noise,
    strict = args.strict,
    allow_missing = args.allow_missing,
    names = { args.base, args.new },
    keep = args.filter[1] and function(id)
      return console.matches(args.filter, id)
    end,
  }
  if args.new then return compare.runs(base, command.read(args.new, UNUSED), options) end
  local comparison = compare.variants(base, options)
  if #comparison.cases == 0 and not args.filter[1] then
    console.refuse("%s is not from a run with two --kernels; name a second file", args.base)
  end
  return comparison
end

---@type Verb
return {
  declare = function(parser)
    local verb = parser:command("compare", "Say of each case: faster, slower, same or unsure.")
    verb:argument("base", "The results from before the change."):argname "BASE"
    verb:argument("new", "Those from after it; none if BASE is an A/B run."):argname("NEW"):args "?"
    verb
      :option("--threshold", "The least change that counts (default 2%).")
      :argname("P%")
      :convert(console.fraction)
    verb
      :option("--noise", "The standard deviation between processes, if you know it.")
      :argname("P%")
      :convert(console.fraction)
    verb:flag("--strict", "Exit with 1 when a case is unsure.")
    verb:flag("--allow-missing", "Pass even if NEW lacks a case that was ok.")
    flags.declare(verb, "filter")
    command.declare_outputs(verb, { "json", "csv", "md" })
  end,

  run = function(args)
    command.test_outputs(args.out)
    protect_inputs(args)
    local report, comparison = require "report", compare_files(args)
    local emptiness = require("compare").emptiness(comparison)
    if emptiness then
      local among = args.filter[1] and " among those that --filter selects" or ""
      console.refuse("%s and %s %s%s", comparison.base.name, comparison.new.name, emptiness, among)
    end
    local written = command.write_outputs(args.out, function(format, write)
      return report.render_comparison(comparison, format, { write = write })
    end)
    local style = { colour = console.colour() }
    console.print(report.render_comparison(comparison, args.format or "terminal", style))
    return written and comparison.exit_status or console.EXIT.usage
  end,
}
