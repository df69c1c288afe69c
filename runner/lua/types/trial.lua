---@meta gpubench.trial
local trial = {}

---@class TrialPlan
---@field run function|userdata
---@field reset? function|userdata
---@field verifier? Verifier
---@field clock "gpu"|"host"|"manual"
---@field cold boolean
---@field is_steady boolean the flush leaves as large a share of dirty lines as a call does
---@field bytes? number that a call moves
---@field native boolean whether a function may call a native module
---@field range? string names an NVTX range around the first call
---@field precision number
---@field finest? number
---@field min_time number
---@field max_time number
---@field seed integer
---@field is_rough? boolean it does not wait for the card's clocks to settle
---@field cutoff? number seconds of a call beyond which a few samples are enough
---@field brief_calls? number the time is also up after so many calls, and `brief_time`
---@field brief_time? number
---@field expected? number seconds of a call that has settled

---@class FirstCall
---@field backend string
---@field uses_device boolean whether `run` enqueued work
---@field is_foreign boolean whether foreign code did, on a device that can be traced
---@field uses_host_memory boolean

---Times are per call of `run`.
---@class TrialOutcome
---@field estimate number
---@field half_width number
---@field stdev number
---@field offset number
---@field tick? number of the GPU clock
---@field resolution? number
---@field quantiles number[]
---@field samples integer
---@field stop string
---@field precise boolean
---@field drifting boolean
---@field ungated? string why the gate was given up
---@field got_stuck boolean that was for a call that did not return, and nothing says which
---@field issuing? number what the host spends
---@field on_host boolean whether it is foreign code, and was timed on the host for that reason
---@field busy? number how long the device worked in such a call
---@field untraced? string why foreign code could not be traced
---@field unseen? number the most work that may then have been left out
---@field telemetry? table

---Makes the first call. This and the next two raise what `handler` makes of a script's error.
---@param plan TrialPlan
---@param handler function
---@return FirstCall
function trial.first(plan, handler) end

---Follows `first`.
---@param plan TrialPlan
---@param handler function
---@return TrialOutcome
function trial.measure(plan, handler) end

---Follows `measure`, and times calls in a row.
---@param plan TrialPlan
---@param handler function
---@return { estimate: number, half_width: number, calls: integer, issuing: number? }
function trial.loop(plan, handler) end

---@alias TrialEnergy { joules: number, half_width: number, watts: number, idle_watts: number? }

---Follows `measure`. The plan also has the card's `uuid`.
---@param plan TrialPlan
---@param handler function
---@return TrialEnergy? energy of one call
---@return string? refusal
function trial.energy(plan, handler) end

---Follows `measure`, and traces a call of foreign code. If the plan has `hold`, that call is made
---behind the gate. `memory_bytes` is what it took from the driver.
---@param plan TrialPlan
---@param handler function
---@return { was_stuck: boolean, memory_bytes: integer?, waits_in: string? }
function trial.observe(plan, handler) end

---Follows `measure`, and has the verifier make its last tests.
---@param plan TrialPlan
---@param handler function
function trial.conclude(plan, handler) end

---@class ExplainPlan: TrialPlan
---@field hold? boolean whether traced calls are enqueued behind the gate
---@field unrolled? boolean whether graphs are launched node by node
---@field calls? integer to trace or to sample
---@field period? integer a sample is taken from each SM every 2^period cycles
---@field metrics? string[] to count
---@field kernels? integer that a call launches; without it the call is counted as a whole

---@class TracedOperation
---@field kind "kernel"|"copy"|"memset"
---@field name string
---@field stream integer
---@field start_ns integer
---@field end_ns integer
---@field bytes? integer
---@field grid? integer[]
---@field block? integer[]
---@field registers? integer
---@field shared_bytes? integer
---@field local_bytes? integer
---@field occupancy? number
---@field waves? number
---@field launch? integer grows with each call that launches something
---@field is_in_graph? boolean

---Follows `first`.
---@param plan ExplainPlan
---@param handler function
---@return TracedOperation[][]? calls each in the order of the starts
---@return string? refusal
function trial.trace(plan, handler) end

---Follows `first`.
---@param plan ExplainPlan
---@param handler function
---@return table<string, number>[]? counters of the first kernels, in the order of their launches
---@return string? refusal
function trial.count(plan, handler) end

---@class SampledFunction
---@field name string as in a trace
---@field symbol string
---@field module integer
---@field samples table<integer, table<string, integer>> by the offset, and then by the stall

---Follows `first`, in a process that has called `profiler.open_sampler`.
---@param plan ExplainPlan
---@param handler function
---@return SampledFunction[]?
---@return string? refusal
function trial.sample_warps(plan, handler) end

---Whether the value is a bound launch or a graph.
---@param value any
---@return boolean
function trial.is_replayable(value) end

---The samples of the latest `measure` that count, in seconds and less the offset.
---@return number[]
function trial.readings() end

return trial
