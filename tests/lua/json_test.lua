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

t.test("every proper prefix of a document is cut short", function()
  local text = '{"a": [1.5e-3, -2, true, null], "é\\u00e9\\n": {"b": false}}'
  for length = 0, #text - 1 do
    t.equal(select(3, json.decode(text:sub(1, length))), true, text:sub(1, length))
  end
end)

t.test("damage is located", function()
  t.contains(select(2, json.decode '{\n  "a": 1,\n  "b": nan\n}'), "line 3")
  t.contains(select(2, json.decode "[1e999]"), "a number is too large")
  t.contains(select(2, json.decode(("["):rep(100))), "nested too deeply")
  t.equal(json.decode "{} {}", nil)
end)

t.test("floats are short, and exact unless digits are given", function()
  t.equal(json.encode { 0.1, 1 / 3, 2e-6, 100.0 }, "[0.1,0.3333333333333333,2e-06,100.0]")
  t.equal(json.encode({ 1 / 3, 123456789 }, false, 4), "[0.3333,123456789]")
  t.equal(json.encode({ a = { 1 }, b = {} }, true), '{\n  "a": [\n    1\n  ],\n  "b": {}\n}')
end)

t.test("random values of any size survive a round trip", function()
  math.randomseed(6)
  local function random_value(depth)
    local kind = math.random(depth < 3 and 6 or 4)
    if kind == 1 then return math.random(0) end
    if kind == 2 then return (math.random() - 0.5) * 10 ^ math.random(-300, 300) end
    if kind == 3 then return utf8.char(math.random(0, 127), math.random(0, 0xd7ff), 0x1f600) end
    if kind == 4 then return math.random(2) == 1 end
    local container = {}
    for i = 1, math.random(0, depth == 1 and 150 or 4) do
      container[kind == 5 and i or "k\0" .. i] = random_value(depth + 1)
    end
    return container
  end
  for i = 1, 200 do
    local value = { random_value(1) }
    t.equal(json.decode(json.encode(value, i % 2 == 0)), value)
  end
end)

t.test("keys can be left out, each at its own place", function()
  local text = [[{"a": [1, null, true, "x", {"b": [2]}], "b": [{"a": 3, "c": null, "d": {"c": 4}},
    {"c": "x", "e": {"a": 5, "c": 6}}], "c": {"a": 7}}]]
  t.equal(json.decode(text, { a = true, b = { c = true, e = { a = true } } }),
    { b = { { a = 3, d = { c = 4 } }, { e = { c = 6 } } }, c = { a = 7 } })
end)
