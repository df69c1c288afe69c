-- The runner's Lua as the build embeds it.
local embedded = require "gpubench.embedded"
local need = require "need"
local t = require "testing"

-- Has `make` compile `source` in the place of argparse, with `tool` as the compiling program.
local function build(source, tool)
  need.checkout()
  local folder = t.folder { ["own.lua"] = source }
  local made = ("%s/bytecode%s/own.lua"):format(folder, folder)
  t.command { "ln", "-s", tool or t.source .. "/../../lua-bytecode", folder .. "/lua-bytecode" }
  local ran = t.command {
    "make", "-s", "-o", folder .. "/lua-bytecode", made,
    "BUILD=" .. folder, "ARGPARSE=" .. folder .. "/own.lua",
    cwd = t.tree,
    env = { MAKEFLAGS = "", MAKELEVEL = "" },
  }
  return t.read(made), ran
end

t.test("each module is the bytecode of today's source, with its name and lines", function()
  need.checkout()
  local names = embedded.list "runner/lua/"
  assert(#names > 50, "too few modules")
  for _, name in ipairs(names) do
    if name:find "%.lua$" then
      local compiled = assert(load(t.read(t.tree .. "/" .. name), "=" .. name))
      assert(embedded.read(name) == string.dump(compiled), name)
    end
  end
end)

t.test("a module's error names its file and line", function()
  local bytecode = build "\nerror 'here'"
  t.fails("argparse.lua:2: here", assert(load(bytecode, "=other", "b")))
end)

t.test("a syntax error stops the build, and leaves nothing to embed", function()
  local made, ran = build "\n\nreturn return"
  t.equal({ ran.status, made }, { 2 })
  t.contains(ran.stderr, "argparse.lua:3: unexpected symbol")
end)

t.test("where the compiler's programs cannot run, the source is embedded", function()
  local foreign = t.folder { tool = "\127ELF\2\1\1" .. ("\0"):rep(57) } .. "/tool"
  t.command { "chmod", "+x", foreign }
  local made, ran = build("return 7", foreign)
  t.equal({ ran.status, made }, { 0, "return 7" })
end)
