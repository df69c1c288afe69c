-- Checks that a decoded file has the shape that reports and comparisons rely on. Keys that this
-- release does not know pass unchecked, since later releases may add some.
local shape = {}

---Gives nothing for a good value, or else what it should be and where, below the value, that is.
---@alias Rule fun(value: any): string?, string?

local type = type

---The type that a rule asks for, where that is all it asks. A large file has millions of such
---values, and those that have the type are passed without a call.
---@type table<Rule, string>
local plain_types = {}

---@return Rule
local function of_type(name, wanted)
  local function rule(value)
    return type(value) ~= name and wanted or nil, ""
  end
  plain_types[rule] = name
  return rule
end

local text, number = of_type("string", "text"), of_type("number", "a number")
local flag = of_type("boolean", "true or false")

local function index(value)
  local whole = math.type(value) and math.tointeger(value)
  return not (whole and whole >= 0) and "a whole number from 0" or nil, ""
end

local function positive(value)
  return (type(value) ~= "number" or value <= 0) and "a number above 0" or nil, ""
end

local function fraction(value)
  return (type(value) ~= "number" or value < 0) and "a number from 0" or nil, ""
end

local function scalar(value)
  return type(value) == "table" and "a number, text, true or false" or nil, ""
end

local STATUSES = { ok = true, failed = true, skipped = true, crashed = true, timeout = true }

local function status(value)
  return not STATUSES[value] and "ok, failed, skipped, crashed or timeout" or nil, ""
end

---@param rule Rule
---@return Rule
local function list_of(rule)
  local plain_type = plain_types[rule]
  return function(list)
    if type(list) ~= "table" or #list == 0 and next(list) then return "a list", "" end
    for i = 1, #list do
      if type(list[i]) ~= plain_type then
        local wanted, place = rule(list[i])
        if wanted then return wanted, ("[%d]%s"):format(i - 1, place) end
      end
    end
  end
end

---@param rules table<string, Rule>
---@param required? string[]
---@param others? Rule for the keys that `rules` does not name
---@return Rule
local function object(rules, required, others)
  required = required or {}
  return function(members)
    if type(members) ~= "table" or members[1] ~= nil then return "an object", "" end
    for i = 1, #required do
      if members[required[i]] == nil then return "present", "." .. required[i] end
    end
    for key, value in next, members do
      local rule = rules[key] or others
      if rule and type(value) ~= plain_types[rule] then
        local wanted, place = rule(value)
        if wanted then return wanted, "." .. key .. place end
      end
    end
  end
end

local scalars, numbers = object({}, nil, scalar), list_of(number)

local function interval(value)
  return (numbers(value) or #value ~= 2 or value[1] > value[2]) and "[low, high]" or nil, ""
end

local time = object({
  estimate_s = positive,
  ci95_s = interval,
  median_s = number,
  min_s = number,
  p95_s = number,
  stdev_s = number,
  offset_s = number,
  tick_s = fraction,
  resolution_s = fraction,
  quantiles_s = numbers,
  repeats_s = list_of(positive),
  gated = flag,
  single_calls = flag,
  busy_s = number,
  samples = number,
  stop = text,
}, { "estimate_s", "ci95_s" })

local function extent(value)
  return (numbers(value) or #value ~= 3) and "[x, y, z]" or nil, ""
end

local kernel = object({
  kind = text,
  name = text,
  calls = index,
  grid = extent,
  block = extent,
  registers = number,
  shared_bytes = number,
  local_bytes = number,
  spill_bytes = number,
  occupancy = fraction,
  full_name = text,
  bytes = number,
  time_s = fraction,
  counters = object({}, nil, number),
  busy = object({}, nil, fraction),
  limit = text,
  advice = text,
}, { "name", "calls" })

local operation = object(
  { kernel = index, stream = index, start_s = fraction, time_s = fraction },
  { "kernel", "stream", "start_s", "time_s" }
)

local case = object({
  id = text,
  script = text,
  benchmark = text,
  params = scalars,
  device = index,
  backend = text,
  variant = index,
  status = status,
  message = text,
  warnings = list_of(text),
  clock = text,
  cache = text,
  checked = flag,
  verified = flag,
  verified_calls = number,
  unverified = text,
  reference = flag,
  sanitized = flag,
  versions = object({}, nil, text),
  fp32_precision = object({}, nil, text),
  error = object(
    { max_abs = number, max_rel = number, tolerance_used = number },
    { "max_abs", "max_rel" }
  ),
  crosses_bus = flag,
  same_files = flag,
  try = index,
  rough = flag,
  noise = fraction,
  time = time,
  peak_fraction = number,
  metrics = scalars,
  kernels = list_of(kernel),
  timeline = list_of(operation),
  gaps_s = fraction,
  measured = object { dram_bytes = fraction, flops = fraction },
  explain_note = text,
  work = object { bytes = number, flops = number, items = number, per = positive },
  rates = object { bytes_per_s = number, flops_per_s = number, items_per_s = number },
  telemetry = object {
    sm_clock_hz = number,
    power_w = number,
    temperature_c = number,
    throttle = list_of(text),
  },
}, { "id", "status" })

local devices = list_of(object({
  index = index,
  backend = text,
  name = text,
  uuid = text,
  memory = number,
  driver = scalar,
  software = flag,
  cc = scalar,
  toolkit = scalar,
  peak_bytes_per_s = number,
  peak_flops_per_s = number,
}, { "index", "backend", "name" }))

local benchmark = object(
  { name = text, description = text, baseline = scalars, tune = list_of(text) },
  { "name" }
)
local best = object({
  problem = scalars,
  id = text,
  ties = list_of(text),
  device = index,
  combinations = number,
  exhaustive = flag,
}, { "id" })
local script = object({
  name = text,
  path = text,
  source = text,
  commit = text,
  dirty = flag,
  benchmarks = list_of(benchmark),
}, { "name" })
local cut = object(
  { sort = text, top = index, cases = index, failed = index },
  { "sort", "top", "cases", "failed" }
)
local machine = object { host = text, cpu = text, started = text, elapsed_s = number }

local side_file = object(
  { name = text, base = text, new = text, same = flag, lacking = text },
  { "name", "base", "new" }
)

local file = object({
  plan = text,
  side_files = list_of(side_file),
  complete = flag,
  cut = cut,
  best = list_of(best),
  machine = machine,
  devices = devices,
  options = object { threshold = fraction, noise = fraction, counters = list_of(text) },
  scripts = list_of(script),
  cases = list_of(case),
  parts = list_of(
    object(
      { machine = machine, devices = devices, options = object {} },
      { "machine", "devices", "options" }
    )
  ),
}, { "cases" })

---@param record table
---@return string? problem such as "cases[3].time.estimate_s should be a number above 0"
function shape.problem(record)
  local wanted, place = file(record)
  return wanted and ("%s should be %s"):format(place and place:sub(2), wanted)
end

return shape
