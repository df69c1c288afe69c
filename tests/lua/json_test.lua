local json = require "gpubench.json"
local t = require "testing"

t.test("values survive a round trip, with their number types", function()
  local value = { n = math.maxinteger, x = 0.1, whole = 3.0, s = "é\0\n", list = { true, false } }
  local back = json.decode(json.encode(value))
  t.equal(back, value)
  t.equal({ math.type(back.n), math.type(back.whole) }, { "integer", "float" })
end)

t.test("an empty array stays one", function()
  t.equal(json.encode { a = json.array(), o = {} }, '{"a":[],"o":{}}')
  t.equal(json.encode(json.decode '{"a":[],"o":{}}'), '{"a":[],"o":{}}')
end)

t.test("the output is strict whatever goes in", function()
  t.equal(json.encode { 0 / 0, math.huge, "a\xffb", { ["\xe9"] = 1 } }, '[null,null,"a?b",{"?":1}]')
  local loop = {}
  loop.self = loop
  t.fails("holds itself", json.encode, loop)
  t.fails("cannot hold a function", json.encode, { print })
end)

t.test("text that is cut short is told from other damage", function()
  t.equal(select(3, json.decode '{"a": [1, '), true)
  t.equal(select(3, json.decode '{"a": ]'), false)
end)
