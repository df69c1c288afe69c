-- Runs Lua test files, each of which declares its tests through `require "testing"`.
return function(args)
  local source = args[0]:match "^(.*)/support/[^/]*$"
  package.path = source .. "/support/?.lua;" .. package.path
  local t = require "testing"
  t.locate(source)
  for _, path in ipairs(args) do
    t.run_file(path)
  end
  return t.finish()
end
