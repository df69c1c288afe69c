-- Writes the output files of `run` and `tune`.
local command = require "cli.reports"
local console = require "common.console"
local files = require "gpubench.files"
local outputs = require "common.outputs"
local report = require "report"

---A run that a full disk cut short replaces no earlier file: its journal has what it measured. One
---that was interrupted sets an earlier file aside, unless it is carrying that file's run on.
---@param work Batch
---@param journal Journal?
---@param results Results
---@param paths string[]
---@param compare? fun(results: Results): Comparison
---@return boolean written all of them, in full
return function(work, journal, results, paths, compare)
  local carries_on = work.options.resume and journal and not journal.was_complete
  local chosen = {}
  for _, path in ipairs(paths) do
    -- A JUnit file is of this run already: see junit_guard.
    local kind = report.format_of(path) ~= "junit" and files.kind(path)
    local is_free = not (kind and work.halted)
    if is_free and kind == "file" and work.left > 0 and not carries_on then
      local target = files.is_link(path) and files.real_path(path) or path
      local aside, problem = outputs.set_aside(target)
      console.note("%s", problem or ("the earlier %s is kept as %s"):format(path, aside))
      is_free = aside ~= nil
    end
    if is_free then chosen[#chosen + 1] = path end
  end
  local written = command.write_outputs(chosen, function(format, write)
    local whole_compare = work.left == 0 and compare or nil
    return report.render(results, format, { write = write, compare = whole_compare })
  end)
  return written and not work.halted
end
