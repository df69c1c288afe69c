-- The worker that measures: case after case on one device. It tells the supervisor what a case
-- reads and which devices it uses as that happens, so that both are known of a case that dies too.
local admission = require "worker.admission"
local append = require "common.append"
local bindings = require "gpubench.bindings"
local cache = require "gpubench.cache"
local case = require "worker.case"
local compiled = require "worker.compiled"
local limits = require "common.limits"
local line_info = require "bindings.sources.line_info"
local lookups = require "bindings.sources.lookups"
local profiler = require "gpubench.profiler"
local protocol = require "protocol"
local python = require "bindings.python.embed"
local records = require "results.record"
local sandbox = require "worker.script.sandbox"
local script = require "worker.script"
local turns = require "worker.turns"

---@param supervisor Channel
---@param settings WorkerSettings
return function(supervisor, settings)
  local options = assert(settings.options)
  local file, variants ---@type ScriptFile, LoadedScript[]
  local reported, warnings = {}, {}
  local wants_lines ---@type boolean?

  ---@param lookup Lookup
  local function on_lookup(lookup)
    local key = lookups.key(lookup) .. "\0" .. (lookup.hash or "")
    if not reported[key] and lookup.role ~= "pack" then supervisor:send(protocol.read(lookup)) end
    reported[key] = true
    line_info.note_file(lookup)
  end

  local function on_device(facts)
    supervisor:send(protocol.device(facts))
    if options.arch or not facts.uuid then return end
    warnings[#warnings + 1] = turns.take(facts, function(holder)
      supervisor:send(protocol.waiting(holder))
    end, function()
      supervisor:send(protocol.turn())
    end)
    if wants_lines and facts.backend == "cuda" then profiler.open_sampler() end
  end

  ---A case that began on Vulkan gives up its turn here: the process that has the card may need it.
  ---@param is_taken boolean
  local function on_taken(is_taken)
    if is_taken then turns.release() end
    supervisor:send(is_taken and protocol.waiting(protocol.SOLE_USER) or protocol.turn())
  end

  ---@return boolean were_at_work
  local function pause_compilers()
    if (options.jobs or 1) == 1 then return false end
    cache.set_manner "go on"
    supervisor:send(protocol.pause_compilers())
    return (supervisor:receive(true) or {}).body
  end

  ---@param request CaseRequest
  ---@return RoundRecord
  ---@return boolean? fatal
  ---@return Explanation?
  local function run(request)
    wants_lines = request.explain and request.explain.add_lines_to ~= nil
    if wants_lines then line_info.want() end
    local loaded = variants[request.variant]
    if not loaded then
      local fresh, failure = script.load(file, {
        seed = options.seed,
        kernels = options.kernels[request.variant],
        trust = options.trust,
        python = options.python,
        on_lookup = on_lookup,
      })
      if not fresh then return records.failure(assert(failure).status, assert(failure).message) end
      loaded, variants[request.variant] = fresh, fresh
    end
    for _, lookup in ipairs(loaded.lasting) do
      on_lookup(lookup)
    end
    local benchmark = loaded.named[request.benchmark]
    if not benchmark then
      local message = "%s did not declare '%s' when it was loaded again"
      return records.failure("failed", message:format(file.path, request.benchmark))
    end
    sandbox.enter(loaded.env)
    supervisor:send(protocol.started())
    return case.run(benchmark, request.params, {
      axis = options.axis,
      id = request.id,
      seed = options.seed,
      precision = options.precision,
      min_time = options.min_time,
      max_time = request.max_time or options.max_time,
      loop = options.loop or request.loop,
      energy = options.energy,
      once = options.once or settings.is_sanitized,
      is_sanitized = settings.is_sanitized,
      trust = options.trust,
      rough = request.rough,
      is_brief = request.is_brief,
      retiming = request.retiming,
      explain = request.explain,
      finder = loaded.finder,
      rehearse_in = options.rehearse and loaded.env or nil,
      pause_compilers = pause_compilers,
      companions = turns.companions,
      source = loaded.texts[debug.getinfo(benchmark.setup, "S").source:sub(2)],
    })
  end

  if settings.is_sanitized then
    line_info.want()
    options.keep = nil
  end
  if settings.has_python then python.prepare(options.python) end
  local admit_for = admission(supervisor, settings.has_python or settings.is_sanitized)
  bindings.on_taken(on_taken)
  local dry = options.any_arch and "any" or options.arch
  case.configure { device = settings.device, dry = dry, on_device = on_device }
  compiled.follow(options, function(remark)
    supervisor:send(protocol.remark(remark))
  end)

  ---@param request CaseRequest
  return function(request)
    if request.file then
      file, variants = request.file, {}
    end
    reported, warnings = {}, {}
    admit_for(request)
    local record, fatal, explanation = run(request)
    cache.set_manner "wait"
    local is_spent = python.end_case(record)
    -- The card's counters serve one process at a time, and this one has them until it ends.
    if not request.explain then turns.release() end
    -- What filled the heap may still be held by the script, so the next case gets a new process.
    if limits.tidy_message(record) then fatal = true end
    append(record.warnings, warnings)
    return protocol.measured {
      record = record,
      explanation = explanation,
      fatal = fatal,
      is_spent = is_spent,
      altered = case.altered(),
    }
  end
end
