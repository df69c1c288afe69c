-- --sanitize on the simulated card. A shell script stands in for compute-sanitizer, and prints the
-- reports that a case plants for it.
local json = require "gpubench.json"
local log = require "supervisor.sanitize.log"
local t = require "testing"

local STAND_IN = [[#!/bin/sh
export TOOL="${1#--tool=}" REPORTS="$PWD/reports.$$"
while [ "${1#--}" != "$1" ]; do shift; done
echo "$TOOL" >> sessions
echo "========= COMPUTE-SANITIZER"
[ -z "$REFUSAL" ] || echo "========= Error: $REFUSAL"
: > "$REPORTS"
[ -z "$AT_ONCE" ] || REPORTS=/proc/$$/fd/9
exec 9>&1
"$@"
cat "$PWD/reports.$$"
[ -n "$NO_SUMMARY" ] && exit
[ "$TOOL" = memcheck ] && echo "========= ERROR SUMMARY: 0 errors"
[ "$TOOL" = racecheck ] && echo "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors)"
exit 0
]]

local OVERREAD = [[
========= Invalid __global__ read of size 4 bytes
=========     at overread(const float *, float *)+0x90 in k.cu:9
=========     by thread (0,0,0) in block (511,0,0)
=========
]]
local RACE = [[
========= Warning: Race reported between Write access at race(float *)+0xf0 in k.cu:5
=========     and Read access at race(float *)+0x280 in k.cu:5 [4 hazards]
=========
]]

local SCRIPT = ([[
local REPORTS = { memcheck = { overread = %q }, racecheck = { race = %q } }
benchmark "b" { axes = { k = { KINDS } }, setup = function(p)
  local tool, kind = os.getenv "TOOL", p.k == "side" and require "side" or p.k
  if tool then
    local reports <close> = assert(io.open(os.getenv "REPORTS", "a"))
    reports:write(REPORTS[tool][kind] or "")
    print "========= Error: a script's own words are not the tool's"
    local is_cured = os.execute "test -e cured"
    if kind == "dies" and not is_cured then os.exit(9) end
    if kind == "graph" and os.getenv "PYTORCH_NO_CUDA_MEMORY_CACHING" then error "no pool" end
    if kind == "stop" and not is_cured then os.execute "kill -INT $(cat pid); sleep 600" end
  else
    local timed <close> = assert(io.open("timed", "a"))
    timed:write "x"
  end
  if kind == "host" then return { clock = "manual", run = function() return 1 end } end
  if kind == "python" then python.module { source = "def f(): pass" }:func "f":call() end
  local kernel = cuda.kernel { source = "__global__ void k() {}", name = "k" }
  return { run = kernel:bind { grid = 1 }, check = function() assert(kernel) end }
end }]]):format(OVERREAD, RACE)

local function prepare(kinds, files)
  files = files or {}
  files["s.lua"] = SCRIPT:gsub("KINDS", (kinds:gsub("%a+", '"%0",')))
  files["bin/compute-sanitizer"] = STAND_IN
  local folder = t.folder(files)
  t.command { "chmod", "+x", folder .. "/bin/compute-sanitizer" }
  return folder
end

-- The answer has `cases` by kind, and how many `sessions` and `timed` setups there were.
local function run(folder, more)
  more = more or {}
  local line = 'echo $$ > pid; : > sessions; : > timed; exec "$@"'
  local words = { "sh", "-c", line, "sh", t.sim, "run", "s.lua", "--trust", "--out", "r.json" }
  table.move({ "--max-time", "0.01", "--python", "/usr/bin/python3" }, 1, 4, #words + 1, words)
  table.move(more, 1, #more, #words + 1, words)
  words.cwd, words.env = folder, more.env or {}
  words.env.PATH = folder .. "/bin:" .. os.getenv "PATH"
  local ran = t.command(words)
  ran.results, ran.cases = json.decode(t.read(folder .. "/r.json") or ""), {}
  for _, case in ipairs(ran.results and ran.results.cases or {}) do
    ran.cases[case.params.k .. (case.variant or "")] = case
  end
  ran.sessions = select(2, t.read(folder .. "/sessions"):gsub("\n", ""))
  ran.timed = #t.read(folder .. "/timed")
  return ran
end

local function passed(case)
  t.equal({ case.status, case.sanitized, case.time ~= nil }, { "ok", true, true }, case.message)
end

local function failed(case, ...)
  t.equal({ case.status, case.checked }, { "failed", false }, case.id)
  t.equal({ case.time, case.sanitized, case.verified, case.rates }, {}, case.id)
  for _, part in ipairs { ... } do
    t.contains(case.message, part)
  end
end

for when, env in pairs { ["at once"] = { AT_ONCE = "1" }, ["only at its end"] = {} } do
  t.test("a finding fails its own case alone, from a tool that reports " .. when, function()
    local ran = run(prepare "a overread b race c host", { "--sanitize", env = env })
    t.equal({ ran.status, ran.results.complete }, { 1, true }, ran.stderr)
    failed(ran.cases.overread, "s.lua:9: compute-sanitizer's memcheck found", "in k.cu:9")
    failed(ran.cases.race, "racecheck found:\nWarning: Race reported", "in k.cu:5")
    for kind in ("a b c"):gmatch "%a" do
      passed(ran.cases[kind])
    end
    t.equal({ ran.cases.host.status, ran.cases.host.sanitized }, { "ok" })
  end)
end

t.test("clean cases share a worker for each tool, whatever --repeat is", function()
  local ran = run(prepare "a b c", { "--sanitize", "--repeat", "2" })
  passed(ran.cases.c)
  t.equal({ ran.status, ran.sessions, ran.timed, #ran.cases.c.time.repeats_s }, { 0, 4, 6, 2 })
end)

t.test("Python cases are sanitized, and one that needs PyTorch's pool gets it", function()
  local ran = run(prepare "a python graph", { "--sanitize" })
  for _, kind in ipairs { "a", "python", "graph" } do
    passed(ran.cases[kind])
  end
end)

t.test("each side of an A/B run has its own outcome", function()
  local sides = { ["old/side.lua"] = "return 'a'", ["new/side.lua"] = "return 'race'" }
  local ran = run(prepare("side", sides), { "--sanitize", "--kernels", "old", "--kernels", "new" })
  passed(ran.cases.side1)
  failed(ran.cases.side2, "racecheck")
  t.equal(ran.status, 1)
end)

t.test("--resume keeps times, passes and findings, but no case that went unchecked", function()
  local folder = prepare("a race dies side", { ["side.lua"] = "return 'a'" })
  t.equal(run(folder).status, 0)
  local ran = run(folder, { "--sanitize", "--resume" })
  t.equal(ran.timed, 0)
  failed(ran.cases.dies, "memcheck could not check this case")
  t.write(folder .. "/cured", "")
  ran = run(folder, { "--sanitize", "--resume" })
  t.equal({ ran.timed, ran.sessions }, { 0, 4 })
  passed(ran.cases.dies)
  passed(ran.cases.side)
  failed(ran.cases.race, "in k.cu:5")
  t.write(folder .. "/side.lua", "return 'overread'")
  failed(run(folder, { "--sanitize", "--resume" }).cases.side, "in k.cu:9")
end)

t.test("a run that is interrupted while it sanitizes is incomplete, and goes on", function()
  local folder = prepare "stop"
  local ran = run(folder, { "--sanitize" })
  t.equal({ ran.status, ran.results.complete, ran.cases.stop.sanitized }, { 130, false })
  t.write(folder .. "/cured", "")
  passed(run(folder, { "--sanitize", "--resume" }).cases.stop)
end)

t.test("a tool that refuses the device, or gives no summary, stops the run at once", function()
  for part, env in pairs {
    ["Error: Device not supported"] = { REFUSAL = "Device not supported" },
    ["without saying that it found nothing"] = { NO_SUMMARY = "1" },
  } do
    local folder = prepare("a", { ["r.json.journal"] = "earlier" })
    local ran = run(folder, { "--sanitize", env = env })
    t.equal({ ran.status, ran.timed, t.read(folder .. "/r.json.journal") }, { 2, 0, "earlier" })
    t.contains(ran.stderr, "(memcheck) does not work on device 0, so nothing was measured")
    t.contains(ran.stderr, part)
  end
end)

t.test("without the tool there is one message, and nothing is measured", function()
  if require("gpubench.toolkit").find_program "compute-sanitizer" then
    t.skip "compute-sanitizer is installed"
  end
  local source = 'benchmark "b" { setup = function() print "set up" end }'
  local ran = t.run(t.sim, source, { "--sanitize" })
  t.equal({ ran.status, ran.stdout, ran.results }, { 2, "" })
  assert(ran.stderr:find "^[^\n]*%-%-sanitize needs compute%-sanitizer[^\n]*\n$", ran.stderr)
end)

t.test("code has its source lines under the tools, and is timed without them", function()
  local source = [[benchmark "b" { axes = { k = { "nvrtc", "nvcc" } }, setup = function(p)
    local made = package.loaded["bindings.lua.kernel.made"] or error "no listener"
    local has_lines
    made.listen(function(_, code) has_lines = code.image:find(".debug_line", 1, true) ~= nil end)
    local kernel = cuda.kernel { source = "__global__ void k() {}", name = "k", compiler = p.k }
    assert(has_lines == (os.getenv "TOOL" ~= nil), "has lines: " .. tostring(has_lines))
    return { run = kernel:bind { grid = 1 } }
  end }]]
  local folder = prepare ""
  t.write(folder .. "/s.lua", source)
  local ran = run(folder, { "--sanitize" })
  passed(ran.cases.nvrtc)
  passed(ran.cases.nvcc)
end)

t.test("a log is clean only with a count of none, and a mistake is told once", function()
  local twice = OVERREAD .. OVERREAD:gsub("511", "510")
  local read = log.read(twice .. "========= ERROR SUMMARY: 2 errors")
  t.equal({ #read.findings, #read.complaints, read.is_clean }, { 1, 0, false })
  t.equal(log.read("========= ERROR SUMMARY: 10 errors").is_clean, false)
  t.equal(log.read("========= ERROR SUMMARY: 0 errors\n").is_clean, true)
end)
