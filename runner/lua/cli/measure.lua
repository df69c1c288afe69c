-- The `run` verb's work: plan, measure with a journal, then write and show whatever has finished.
local assemble = require "supervisor.assemble"
local batch = require "supervisor.batch"
local command = require "cli.reports"
local console = require "common.console"
local devices = require "supervisor.devices"
local files = require "gpubench.files"
local machine = require "results.machine"
local plan = require "supervisor.plan"
local process = require "gpubench.process"
local report = require "report"
local suite = require "cli.suite"
local supervisor = require "supervisor"

---@param work Batch
---@param journal Journal?
---@param host table
---@return fun(slot: Slot, round: integer, outcome: Outcome) keep
local function start_journal(work, journal, host)
  if not journal then
    return function() end
  end
  local ledger = require("supervisor.resume").ledger(work, host)
  if work.options.resume then
    ledger:restore(journal)
    console.note("resuming: %d kept, %d to measure", work.done, work.left)
  else
    journal:restart()
  end
  return function(slot, round, outcome)
    local done, problem = journal:append(ledger:entry(slot, round, outcome), outcome.fields)
    if not done then console.note("%s; stopping", problem) end
    work.halted = work.halted or not done
  end
end

---A run that a full disk cut short replaces no earlier file: its journal has what it measured.
---@param work Batch
---@param results table
---@param paths string[]
---@return boolean written all of them, in full
local function write_files(work, results, paths)
  local chosen = {}
  for _, path in ipairs(paths) do
    chosen[#chosen + 1] = not (work.halted and files.kind(path)) and path or nil
  end
  return command.write_outputs(chosen, function(format, write)
    return report.render(results, format, { write = write })
  end) and not work.halted
end

---@param work Batch
---@param results table
---@param args table
---@return integer status
local function show(work, results, args)
  local status, style = assemble.exit_status(work, results.cases), { colour = console.colour() }
  console.print(report.render(results, args.format or "terminal", style))
  if work.variants == 2 and not work.options.once and work.left == 0 then
    if not work.compared then console.note "no case read a file from either --kernels folder" end
    local comparison = require("compare").variants(results, { threshold = work.options.threshold })
    if not args.format then
      console.print("\n" .. report.render_comparison(comparison, "terminal", style))
    end
    if status == console.EXIT.ok then status = comparison.exit_status end
  end
  return status
end

---@param args table as the parser gave them
---@param options Options
---@return integer status
return function(args, options)
  local began, host = process.now(), machine.describe()
  -- Most of the heap is results that stay. The default collector would let as much again pile up.
  collectgarbage("incremental", 140, 400)
  command.test_outputs(args.out)
  local scripts = #options.paths > 0 and suite.find(options.paths) or suite.default()
  local work = batch.new(plan.make(scripts, options), options, devices.choose(options.device))
  local journal <close> = args.out[1] and require("supervisor.journal").open(args.out[1])
  local keep = start_journal(work, journal, host)

  process.catch_signals()
  local finish = supervisor.run(work, keep)
  host.elapsed_s = process.now() - began
  local results = assemble.results(work, host)
  -- The files come first: they matter more than a table that nobody may be reading.
  local written = write_files(work, results, args.out)
  if journal and written and work.left == 0 then journal:mark_complete() end
  local status = console.catch(show, work, results, args)
  finish()

  if work.left > 0 then
    local hint = journal and "; add --resume to go on" or ""
    console.note("stopped after %d of %d%s", work.done, work.done + work.left, hint)
  end
  local signal = process.interruption()
  if signal then return console.EXIT.signal + signal end
  return written and status or console.EXIT.usage
end
