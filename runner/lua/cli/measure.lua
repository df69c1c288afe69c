-- The `run` verb's work: plan, measure with a journal, then write and show whatever has finished.
local assemble = require "supervisor.assemble"
local batch = require "supervisor.batch"
local command = require "cli.reports"
local console = require "common.console"
local devices = require "supervisor.devices"
local explain = require "supervisor.explain"
local gate = require "cli.gate"
local machine = require "results.machine"
local plan = require "supervisor.plan"
local process = require "gpubench.process"
local report = require "report"
local revision = require "results.revision"
local sanitize = require "supervisor.sanitize"
local suite = require "cli.suite"
local supervisor = require "supervisor"
local toolkit = require "gpubench.toolkit"
local write_files = require "cli.run_files"

---@param work Batch
---@param journal Journal?
---@param host table
---@return Keep
local function start_journal(work, journal, host)
  if not journal then
    return function() end
  end
  local ledger = require("supervisor.resume").ledger(work, host)
  if work.options.resume then
    ledger:restore(journal)
    if work.sanitizer then sanitize.restore(ledger, journal) end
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

---@return string path
local function find_sanitizer()
  local problem = "--sanitize needs compute-sanitizer, which is neither on PATH nor in the CUDA "
    .. "toolkit; install the toolkit's cuda-sanitizer package, or set CUDA_HOME"
  return toolkit.find_program "compute-sanitizer" or console.refuse(problem) --[[@as string]]
end

---@class Run
---@field work Batch
---@field base? Results of --against
---@field compare? fun(results: Results): Comparison, Suspect[]
---@field format? ReportFormat to print in place of the table

---@param run Run
---@param results Results
---@return integer status
local function show(run, results)
  local work, style = run.work, { colour = console.colour() }
  local status = assemble.exit_status(work, results.cases)
  console.print(report.render(results, run.format or "terminal", style))
  if not run.compare or work.left > 0 then return status end
  local comparison = run.compare(results)
  local shown = "\n" .. report.render_comparison(comparison, "terminal", style)
  if run.format then
    io.stderr:write(shown)
  else
    console.print(shown)
  end
  -- A skip fails a comparison whose base has the case, even where it is all that the run did.
  local would_pass = status == console.EXIT.ok or status == console.EXIT.skipped
  if would_pass and comparison.exit_status ~= 0 then return comparison.exit_status end
  if status == console.EXIT.ok and work.done > 0 then
    gate.refuse_empty(comparison, { results, run.base }, work.options.filter)
  end
  return status
end

---@param run Run
---@return Judge?
local function judge_of(run)
  return run.compare
    and function(records)
      local so_far = { cases = records, devices = run.work.devices, options = {} }
      return (select(2, run.compare(so_far --[[@as Results]])))
    end
end

---@param args table as the parser gave them
---@param options Options
---@return integer status
return function(args, options)
  local began, host = process.now(), machine.describe()
  -- Most of the heap is results that stay. The default collector would let as much again pile up.
  collectgarbage("incremental", 140, 400)
  command.test_outputs(args.out)
  local base = gate.read_base(options, args.out)
  local scripts = #options.paths > 0 and suite.find(options.paths) or suite.default()
  local work = batch.new(plan.make(scripts, options), options, devices.choose(options.device))
  explain.vet_counters(options, work.indexes)
  if options.sanitize then sanitize.prepare(work, find_sanitizer()) end
  ---@type Run
  local run = { work = work, base = base, compare = gate.of_run(base, work), format = args.format }
  local journal <close> = args.out[1] and require("supervisor.journal").open(args.out[1])
  local keep = start_journal(work, journal, host)
  local revisions = (args.out[1] or args.format == "json") and revision.of(scripts) or {}

  process.catch_signals()
  local finish = supervisor.run(work, keep, judge_of(run))
  host.elapsed_s = process.now() - began
  local results = assemble.results(work, host)
  revision.record(results, revisions)
  -- The files come first: they matter more than a table that nobody may be reading.
  local written = write_files(work, journal, results, args.out, run.compare)
  local finished = written and work.left == 0
  if journal and finished then journal:mark_complete() end
  local status = console.catch(show, run, results)
  finish()

  if work.left > 0 then
    local hint = journal and "; add --resume to go on" or ""
    console.note("stopped after %d of %d%s", work.done, work.done + work.left, hint)
  end
  if journal then journal:review_earlier(finished) end
  local signal = process.interruption()
  if signal then return console.EXIT.signal + signal end
  return finished and status or console.EXIT.usage
end
