-- libgpubench.so on a card, in a program that has CUDA contexts of its own.
local host = require "library_host"
local t = require "testing"

t.gpu_test("a borrowed context and stream leave the process as it was", function()
  local ways = { "own", "borrowed", "legacy" }
  for _, call in ipairs(host.run(host.REAL, host.COPY, '{"n": 99}', ways)) do
    host.require_verified(call)
  end
end)
