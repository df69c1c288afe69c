-- Runs a trusted script on a card, and interrupts it after some seconds, so that a run which hangs
-- still shows what it had done.
local json = require "gpubench.json"
local t = require "testing"

-- The answer has `said`, all of its output, and `cases`: by id, the fields of their first round.
return function(seconds, files, more)
  local words = { "timeout", "-s", "INT", seconds, t.real, "run", "s.lua", "--trust" }
  table.insert(words, "--out=r.json")
  table.move(more, 1, #more, #words + 1, words)
  words.cwd, words.env = t.folder(files), more.env
  local ran = t.command(words)
  ran.said = ("exit status %d\n%s%s"):format(ran.status, ran.stdout, ran.stderr)
  ran.cases = {}
  for line in (t.read(words.cwd .. "/r.json.journal") or ""):gmatch "[^\n]+" do
    local entry = json.decode(line)
    if entry.round == 1 then ran.cases[entry.id] = entry.fields end
  end
  return ran
end
