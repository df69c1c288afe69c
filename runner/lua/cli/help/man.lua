-- The man page, made from the parser so that it has every verb and flag.
local examples = require "cli.help.examples"
local version = require "common.version"

local DESCRIPTION = [[
A script says what to measure: it allocates buffers, compiles a kernel and names the launch to time.
gpubench checks the kernel's answer, then times it on the GPU's own clock until the figure is
precise. Tables go to standard output; progress and diagnostics go to standard error.]]

local STATUSES = {
  { "0", "All well." },
  { "1", "A case failed, crashed or timed out, or a comparison found a regression." },
  { "2", "Wrong usage, a file that does not load or cannot be written, or nothing matched." },
  { "3", "Every case was skipped." },
  { "128 + signal", "Interrupted. The outputs hold what had finished." },
}

local VARIABLES = {
  {
    "CUDA_HOME, CUDA_PATH, VIRTUAL_ENV, CONDA_PREFIX",
    "Searched in this order for the CUDA toolkit, before the usual places.",
  },
  { "GPUBENCH_LOCKS", "The folder of the lock files by which runs take turns on a card." },
  { "NO_COLOR", "No colour in tables." },
}

local SEE_ALSO = [[
The manual is in share/doc/gpubench under the prefix of the installation. Begin with
docs/tutorial.md; docs/scripts.md and docs/bindings.md are the reference for scripts.]]

---@param text string
---@return string
local function roff(text)
  local escaped = text:gsub("[\\'-]", { ["\\"] = "\\e", ["'"] = "\\(aq", ["-"] = "\\-" })
  return (escaped:gsub("^%.", "\\&."))
end

---@param entries [string, string][] each a term and its meaning
---@return string
local function terms(entries)
  local lines = {}
  for i, entry in ipairs(entries) do
    lines[i] = (".TP\n\\fB%s\\fR\n%s\n"):format(roff(entry[1]), roff(entry[2]))
  end
  return table.concat(lines)
end

---@param command table
---@return string
local function flags_and_examples(command)
  local entries, shown = {}, {}
  for _, argument in ipairs(command._arguments) do
    entries[#entries + 1] = { argument._argname, argument._description }
  end
  for _, option in ipairs(command._options) do
    local label = table.concat(option:_get_label_lines(), " ")
    local is_shared = command._parent and option._name == "-h"
    if not is_shared then entries[#entries + 1] = { label, option._description } end
  end
  for i, example in ipairs(examples.of[command._name]) do
    shown[i] = roff(("# %s\ngpubench %s\n"):format(example[2], example[1]))
  end
  return ("%s.PP\n.EX\n%s.EE\n"):format(terms(entries), table.concat(shown))
end

---@param parser table
---@return string
return function(parser)
  local parts = {
    ('.TH GPUBENCH 1 "" "gpubench %s"\n.nr HY 0\n.nh\n.ad l\n'):format(version.NUMBER),
    ".SH NAME\ngpubench \\- run GPU benchmarks written as short Lua scripts\n",
    ".SH SYNOPSIS\n.B gpubench\n.I VERB\n.RI [ ARGUMENT ...]\n",
    ".SH DESCRIPTION\n" .. roff(DESCRIPTION) .. "\n" .. flags_and_examples(parser),
    ".SH VERBS\n",
  }
  for _, command in ipairs(parser._commands) do
    local usage = command:get_usage():gsub("^Usage: ", ""):gsub("%s+", " ")
    local summary = roff(command._description)
    local head = (".SS %s\n%s\n.PP\n%s\n"):format(command._name, roff(usage), summary)
    parts[#parts + 1] = head .. flags_and_examples(command)
  end
  parts[#parts + 1] = '.SH "EXIT STATUS"\n' .. terms(STATUSES)
  parts[#parts + 1] = ".SH ENVIRONMENT\n" .. terms(VARIABLES)
  parts[#parts + 1] = '.SH "SEE ALSO"\n' .. roff(SEE_ALSO) .. "\n"
  return table.concat(parts)
end
