-- Translates a WGSL compute shader to Vulkan GLSL: text in, text out. syntax/ parses it, and
-- program/ checks types and writes GLSL in one pass, through expressions/, builtins/ and model/.
-- The grammar is recursive (a type holds expressions, a block statements, and any name may lead to
-- a declaration), so the lower folders reach the upper ones through functions in the context.
--
-- It depends on LPeg alone, and takes time in step with a shader's length. tests/wgsl/ runs shaders
-- against values computed in Lua. tests/lua/wgsl_test.lua fuzzes the translator, and FUZZ_COUNT and
-- FUZZ_SEED lengthen that run.

local Context = require "bindings.vulkan.wgsl.model.context"
local expressions = require "bindings.vulkan.wgsl.expressions"
local module = require "bindings.vulkan.wgsl.program.module"
local parse = require "bindings.vulkan.wgsl.syntax.parser"
local statements = require "bindings.vulkan.wgsl.program.statements"

---@class wgsl.Options
---@field file? string names the shader in errors
---@field entry? string the entry point, where there are several
---@field overrides? table<string, number|boolean|string> by name

local wgsl = {}

---@param source string
---@param options? wgsl.Options
---@return string? glsl
---@return string? problem "file:line: what is wrong"
function wgsl.translate(source, options)
  options = options or {}
  local context = Context.new {
    evaluate = expressions.evaluate,
    execute = statements.execute,
    overrides = options.overrides or {},
  }
  local ok, result = pcall(function() return module(context, parse(source), options.entry) end)
  if ok then
    return result
  elseif type(result) ~= "table" then
    if not tostring(result):find "stack overflow" then error(result, 0) end
    result = { message = "this is nested too deeply" }
  end
  local line = result.line or context.line
  local where = (options.file or "shader") .. (line > 0 and ":" .. line or "")
  return nil, where .. ": " .. result.message
end

return wgsl
