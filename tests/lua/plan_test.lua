local axes = require "worker.script.axes"
local ids = require "worker.script.ids"
local t = require "testing"

local function list(source, ...)
  local ran = t.command { t.real, "list", "s.lua", cwd = t.folder { ["s.lua"] = source }, ... }
  ran.ids = {}
  for id in ran.stdout:gmatch "[^\n]+" do
    ran.ids[#ran.ids + 1] = id
  end
  return ran
end

local function with_axes(text)
  return ('benchmark "b" { axes = { %s }, setup = function() return {} end }'):format(text)
end

t.test("a float's text reads back exactly, and no shorter one does", function()
  math.randomseed(2)
  for _ = 1, 2000 do
    local digits = math.random(1, 15)
    local typed = ("%." .. digits .. "g"):format(math.random() * 10.0 ^ math.random(-12, 0))
    t.equal(ids.text(tonumber(typed) + 0.0), typed)
    local any = string.unpack("d", string.pack("i8", math.random(1, 0x7fe << 52)))
    t.equal(tonumber(ids.text(any)), any)
  end
end)

t.test("different strings never share a text, which stays one part of one line", function()
  math.randomseed(3)
  local alphabet, owners = { "/", "=", "%", "2", "F", "\n", "é" }, {}
  for _ = 1, 3000 do
    local value = ""
    for _ = 1, math.random(0, 4) do
      value = value .. alphabet[math.random(#alphabet)]
    end
    local text = ids.text(value)
    t.equal({ owners[text] or value, text:find "[/=\n]" }, { value })
    owners[text] = value
  end
end)

t.test("the count of combinations is the number that are visited", function()
  math.randomseed(5)
  local names = 0
  local function random_axes(depth)
    local declared = {}
    for _ = 1, math.random(0, 3) do
      local values = {}
      for i = 1, math.random(1, 3) do
        values[i] = depth > 0 and math.random(4) == 1 and random_axes(depth - 1) or i
      end
      names = names + 1
      declared["p" .. names] = values
    end
    return declared
  end
  for _ = 1, 100 do
    local product, visited = axes.parse(random_axes(2)), 0
    axes.each(product, function()
      visited = visited + 1
    end)
    t.equal(visited, axes.count(product))
  end
end)

t.test("range and pow2 include both ends, and steps of 0.1 stay round", function()
  t.equal(axes.range(1, 3), { 1, 2, 3 })
  t.equal(axes.range(10, 1, -4), { 10, 6, 2 })
  t.equal(axes.range(-0.3, 0.3, 0.1), { -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3 })
  t.equal(axes.range(2, 1), {})
  t.equal(axes.pow2(-1, 62, 21), { 0.5, 1 << 20, 1 << 41, 1 << 62 })
  t.equal(math.type(axes.range(1e6, 2e6, 1e6)[2]), "integer")
  t.fails("a step other than 0", axes.range, 1, 2, 0)
  t.fails("exponents up to 62", axes.pow2, 1024, 4096)
  t.fails("limited to 1,000,000 cases", axes.range, 1, 1e15)
end)

t.test("shards cover every case once, in equal shares", function()
  local source = with_axes "a = range(1, 7), b = { 'x', 'y', 'z' }"
  local all = list(source).ids
  table.sort(all)
  for _, count in ipairs { 1, 4, 23 } do
    local joined = {}
    for index = 0, count - 1 do
      local shard = list(source, "--shard", index .. "/" .. count)
      t.equal(shard.status, 0)
      t.near(#shard.ids, #all / count, 0.999)
      table.move(shard.ids, 1, #shard.ids, #joined + 1, joined)
    end
    table.sort(joined)
    t.equal(joined, all)
  end
end)

t.test("a top level that uses pairs and math.random measures what its ids say", function()
  local source = [[
    local position = 0
    for word in pairs { alpha = 1, beta = 1, gamma = 1, delta = 1, epsilon = 1 } do
      position = position + 1
      local drawn = math.random(1 << 40)
      benchmark("b" .. position) { axes = { word = { word }, drawn = { drawn } },
        setup = function() return { metrics = { word = word, drawn = drawn } } end }
    end
    for word in next, { one = 1, two = 1, three = 1, four = 1 } do
      benchmark(word) { axes = { word = { word } },
        setup = function() return { metrics = { word = word } } end }
    end]]
  local cases = t.all_ok(t.run(t.real, source))
  t.equal(#cases, 9)
  for _, case in ipairs(cases) do
    t.equal(case.metrics, case.params)
  end
  t.equal(list(source).ids[1], cases[1].id)
  assert(list(source, "--seed", 1).ids[1] ~= cases[1].id)
end)

t.test("parameters reach setup with their types, whatever `where` does to them", function()
  local ran = t.run(
    t.real,
    [[
    benchmark "b" {
      axes = { i = { 1e6 }, f = { 0.1 }, s = { "é\n" }, no = { false }, big = { 1 << 62 } },
      where = function(p) p.i = 0 return true end,
      setup = function(p)
        assert(math.type(p.i) == "integer" and p.i == 1e6 and p.f == 0.1 and p.big == 1 << 62)
        assert(p.s == "é\n" and p.no == false)
        p.f = 7
        return {}
      end }]]
  )
  t.equal(t.all_ok(ran)[1].params, { i = 1000000, f = 0.1, s = "é\n", no = false, big = 1 << 62 })
end)

t.test("a script of 16 MiB loads, and one byte more is refused", function()
  local source = with_axes "" .. " --"
  source = source .. ("x"):rep((16 << 20) - #source)
  t.equal(list(source).ids, { "s/b" })
  local refused = list(source .. "x")
  t.equal(refused.status, 2)
  t.contains(refused.stderr, "a script is limited to 16 MiB")
end)

t.test("the results hold the script, the options and the seed", function()
  local source = 'benchmark "b" { description = "d", axes = { n = { 1, 2 } }, baseline = { n = 1 },'
    .. " setup = function() return {} end }"
  local results =
    t.run(t.real, source, { "--seed", 9, "--precision", "2%", "--axis", "n=1,3" }).results
  local benchmarks = { { name = "b", description = "d", baseline = { n = 1 } } }
  t.equal(
    results.scripts,
    { { name = "s", path = "s.lua", source = source, benchmarks = benchmarks } }
  )
  local options = results.options
  t.equal({ options.seed, options.precision, options.axis }, { 9, 0.02, { n = { "1", "3" } } })
  t.equal({ results.format, results.version, results.complete }, { "gpubench-results", 1, true })
end)
