-- Runs short trusted scripts on the simulated card, for the tests of what cases share.
local json = require "gpubench.json"
local t = require "testing"

local isolated = {}

-- call(file, name, ...) calls a Python function, and metric(value) is a whole case.
local PRELUDE = "local function call(file, name, ...) "
  .. "return python.module { file = file }:func(name):call { args = { ... } } end "
  .. "local function metric(value) return { metrics = { value = value } } end\n"

-- A folder with `files`, and with s.lua. Its `site` is on PYTHONPATH.
function isolated.folder(script, files)
  local folder = t.folder(files)
  t.write(folder .. "/s.lua", PRELUDE .. script)
  return folder
end

-- `more` lists further arguments, and may have `env`, `verb`, `python` and `program`.
-- The answer also has `cases` and, in their order, `values`.
function isolated.run(folder, more)
  more = more or {}
  local words = { more.program or t.sim, more.verb or "run", "s.lua", "--trust", "--out=r.json" }
  table.insert(words, "--python=" .. (more.python or "/usr/bin/python3"))
  table.insert(words, "--max-time=0.01")
  table.move(more, 1, #more, #words + 1, words)
  words.cwd, words.env = folder, more.env or {}
  words.env.PYTHONPATH = folder .. "/site"
  local ran = t.command(words)
  ran.results = json.decode(t.read(folder .. "/r.json") or "")
  ran.cases, ran.values = assert(ran.results, ran.stderr).cases, {}
  for i, case in ipairs(ran.cases) do
    ran.values[i] = case.metrics and case.metrics.value or case.message or case.status
  end
  return ran
end

-- How many lines of its stderr are just that.
function isolated.count(ran, line)
  return select(2, ("\n" .. ran.stderr):gsub("\n" .. line .. "%f[\n]", ""))
end

function isolated.shell(folder, line)
  local ran = t.command { "sh", "-c", line, cwd = folder }
  t.equal(ran.status, 0, ran.stderr)
end

return isolated
