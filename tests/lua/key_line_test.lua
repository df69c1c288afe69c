local key_line = require "worker.key_line"
local t = require "testing"

t.test("a key's line is not a comment's, a local's, a comparison's or one out of range", function()
  local source = "run = 0\n-- run = 1\nlocal a, run = 2\nif run == 3 then\nrerun = 4\n{ run = 5 }"
  t.equal(key_line(source, "run", 2), 6)
  t.equal(key_line(source, "run", 2, 5), 2)
  t.equal(key_line("\nlocal case = { run = 1 }", "run", 1), 2)
  t.equal({ key_line(nil, "run", 7), key_line(source, 1, 7) }, { 7, 7 })
end)
