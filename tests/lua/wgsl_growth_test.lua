-- The translator's work and output grow in step with the shader.
local need = require "need"
local t = require "testing"

local HEAD = "@group(0) @binding(0) var<storage, read_write> a: array<i32>;\n"

local function shader(declarations, body)
  return HEAD .. declarations .. "\n@compute @workgroup_size(1) fn main() { var x = a[0];\n"
    .. body .. "\na[0] = x; }"
end

-- `n` copies of a text, in which # is the copy's number and $ the one before.
local function many(n, text, between)
  local copies = {}
  for i = 1, n do
    copies[i] = text:gsub("[#$]", { ["#"] = i, ["$"] = i - 1 })
  end
  return table.concat(copies, between or "\n")
end

-- Each gives the declarations and the statements of a shader whose length is in step with n.
local SHAPES = {
  ["else if"] = function(n) return "", many(n, "if x == # { x = a[#]; }", " else ") end,
  ["else { if }"] = function(n) return "", many(n, "if x == # { x++; } else {") .. ("}"):rep(n) end,
  ["nested blocks"] = function(n) return "", many(n, "{ x += x * x + x * x;") .. ("}"):rep(n) end,
  ["nested loops"] = function(n)
    return "", many(n, "for (var i = 0; i < x; i++) { if x == i { continue; }") .. ("}"):rep(n)
  end,
  ["nested calls"] = function(n)
    local level = "max(" .. many(20, "x", " * ") .. ","
    return "", "x = " .. level:rep(n) .. "x" .. (")"):rep(n) .. ";"
  end,
  ["a long sum"] = function(n) return "", "x = " .. many(8 * n, "a[#]", " + ") .. ";" end,
  ["a long condition"] = function(n)
    return "", "x = i32(" .. many(8 * n, "x != #", " && ") .. ");"
  end,
  ["a long swizzle"] = function(n) return "", "x = vec2(x)" .. many(32 * n, ".yx") .. ".x;" end,
  ["calls in a sum"] = function(n)
    return "fn f() -> i32 { return a[1]; }", "x = " .. many(n, "x - f()", " + ") .. ";"
  end,
  ["switch cases"] = function(n)
    return "", "switch x {" .. many(n, "case # { x++; }") .. "default {} }"
  end,
  ["functions"] = function(n) return many(n, "fn f#() { a[#] = 1; }"), many(n, "f#();") end,
  ["functions that call the next twice"] = function(n)
    return "fn f0() {}" .. many(n, "fn f#() { f$(); f$(); }"), ("f%d();"):format(n)
  end,
  ["pointers to many elements"] = function(n)
    local f = "fn f(p: ptr<storage, i32, read_write>) {" .. many(n, "*p += #;") .. "}"
    return f, many(n, "f(&a[#]);")
  end,
  ["a table with many uses"] = function(n)
    return "const T = array(" .. many(n, "#", ",") .. ");", many(n, "x = T[x];")
  end,
  ["a table of tables"] = function(n)
    local row = "const R = array(" .. many(n, "#", ",") .. ");"
    return row .. "const T: array<array<u32, " .. n .. ">, " .. n .. "> = array("
      .. many(n, "R", ",") .. ");", "x = i32(T[1][x]);"
  end,
  ["struct members"] = function(n)
    return "struct S {" .. many(4 * n, "m#: i32,") .. "}", "var s: S;" .. many(4 * n, "s.m# = 1;")
  end,
  ["a long file"] = function(n)
    return many(n, "const c# = #; /* a */ // b"), many(n, "let v# = x--c#; x = v#;")
  end,
}

-- Instructions miss the copying of strings, which the bytes allocated show.
local function cost(source)
  local translate = require("bindings.vulkan.wgsl").translate
  local instructions = 0
  collectgarbage "stop"
  local before = collectgarbage "count"
  debug.sethook(function() instructions = instructions + 100 end, "", 100)
  local glsl, problem = translate(source)
  debug.sethook()
  local allocated = collectgarbage "count" - before
  collectgarbage "restart"
  return { instructions = instructions, allocation = allocated, output = #assert(glsl, problem) }
end

for name, shape in pairs(SHAPES) do
  t.test("work and output are linear in: " .. name, function()
    need.vulkan_build()
    -- Equal steps add equal work. Were it all quadratic, the second would add 3 times the first.
    local function at(n) return cost(shader(shape(n))) end
    local small, middle, large = at(2), at(122), at(242)
    for measure in pairs(small) do
      local growth = (large[measure] - middle[measure]) / (middle[measure] - small[measure])
      assert(growth < 1.25, ("the second step adds %.2f times the %s"):format(growth, measure))
    end
  end)
end
