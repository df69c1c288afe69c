-- The `run` verb's work: plan, measure with a journal, then write and show whatever has finished.
local assemble = require "assemble"
local batch = require "batch"
local cli = require "cli"
local devices = require "devices"
local machine = require "machine"
local outputs = require "outputs"
local plan = require "plan"
local process = require "gpubench.process"
local report = require "report"
local suite = require "suite"
local supervisor = require "supervisor"

---@param paths string[]
local function test_outputs(paths)
  for _, path in ipairs(paths) do
    local format, problem = report.format_of(path)
    if not format then cli.refuse("%s", problem) end
    outputs.test(path)
  end
end

---@param work Batch
---@param journal Journal?
---@param host table
---@return fun(slot: Slot, round: integer, outcome: Outcome): boolean keep false when the disk fails
local function start_journal(work, journal, host)
  if not journal then
    return function()
      return true
    end
  end
  local ledger = require("resume").ledger(work, host)
  if work.options.resume then
    ledger:restore(journal)
    cli.note("resuming: %d kept, %d to measure", work.done, work.left)
  else
    journal:restart()
  end
  return function(slot, round, outcome)
    local done, problem = journal:append(ledger:entry(slot, round, outcome), outcome.fields)
    if not done then cli.note("%s; stopping", problem) end
    work.journal_failed = work.journal_failed or not done
    return done or false
  end
end

---Tries them all, so that one full disk does not cost the others.
---@param paths string[]
---@param render fun(format: string): string
---@return boolean written
local function write_outputs(paths, render)
  local written = true
  for _, path in ipairs(paths) do
    local done, problem = outputs.write(path, render(assert(report.format_of(path))))
    if not done then cli.note("%s", problem) end
    written = written and done or false
  end
  return written
end

---Writes the files first: they matter more than a table that nobody may be reading.
---@param work Batch
---@param results table
---@param args table
---@return integer status
---@return boolean written
local function publish(work, results, args)
  local status, style = assemble.exit_status(work, results.cases), { colour = cli.colour() }
  local written = write_outputs(args.out, function(format)
    return report.render(results, format, {})
  end)
  cli.print(report.render(results, args.format or "terminal", style))
  if work.variants == 2 and not work.options.once then
    if not work.compared then cli.note "no case read a file from either --kernels folder" end
    local comparison = require("compare").variants(results, { threshold = args.threshold })
    if comparison and not args.format then
      cli.print("\n" .. report.render_comparison(comparison, "terminal", style))
    end
    if comparison and status == cli.EXIT.ok then status = comparison.exit_status end
  end
  return status, written
end

---@param args table as the parser gave them
---@param options Options
---@return integer status
return function(args, options)
  local began, host = process.now(), machine.describe()
  test_outputs(args.out)
  local scripts = #options.paths > 0 and suite.find(options.paths) or suite.default()
  local work = batch.new(plan.make(scripts, options), options, devices.choose(options.device))
  local journal <close> = args.out[1] and require("journal").open(args.out[1])
  local keep = start_journal(work, journal, host)

  process.catch_signals()
  local finish = supervisor.run(work, keep)
  host.elapsed_s = process.now() - began
  local status, written = publish(work, assemble.results(work, host), args)
  if journal and written and work.left == 0 and not work.journal_failed then
    journal:mark_complete()
  end
  finish()

  if work.left > 0 then
    local hint = journal and "; add --resume to go on" or ""
    cli.note("stopped after %d of %d%s", work.done, work.done + work.left, hint)
  end
  local signal = process.interruption()
  if signal then return cli.EXIT.signal + signal end
  return (work.journal_failed or not written) and cli.EXIT.usage or status
end
