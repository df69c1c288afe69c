-- Parses a WGSL module into a list of directives and declarations, with the grammar of statements.

local errors = require "bindings.vulkan.wgsl.common.errors"
local lexer = require "bindings.vulkan.wgsl.syntax.lexer"
local Parser = require "bindings.vulkan.wgsl.syntax.parse_expression"
local set = require("bindings.vulkan.wgsl.common.lists").set

local ASSIGNMENTS = set "= += -= *= /= %= &= |= ^= <<= >>="
local VARIABLES = set "var let const"

---Readers of what follows a keyword. Each fills in the node that it is given.
---@alias wgsl.Readers table<string, fun(parser: wgsl.Parser, node: wgsl.Node)>

local statements = {} ---@type wgsl.Readers
local declarations = {} ---@type wgsl.Readers

---@param parser wgsl.Parser
---@return wgsl.Node[]
local function attributes(parser)
  local found = {}
  while parser:accept "@" do
    local line = parser.token.line
    local name = parser:accept "diagnostic" and "diagnostic" or parser:name()
    local args = parser:accept "(" and parser:list(")", Parser.expression) or {}
    if name ~= "diagnostic" then
      found[#found + 1] = { kind = "attribute", line = line, name = name, args = args }
    end
  end
  return found
end

---Statements take no attribute that a compute shader could use.
---@param parser wgsl.Parser
local function no_attributes(parser)
  local first = attributes(parser)[1]
  if first then errors.fail_at(first.line, "@%s is not supported here", first.name) end
end

---@param parser wgsl.Parser
---@param readers wgsl.Readers
---@return wgsl.Node
local function keyword_form(parser, readers)
  local keyword = parser:advance()
  local node = { kind = keyword.text, line = keyword.line }
  readers[keyword.text](parser, node)
  return node
end

---@param parser wgsl.Parser
---@param node wgsl.Node
local function variable(parser, node)
  node.template = node.kind == "var" and parser:template() or nil
  node.name = parser:name()
  node.type = parser:accept ":" and parser:type() or nil
  if parser.token.text == "=" or node.kind == "let" or node.kind == "const" then
    parser:expect "="
    node.value = parser:expression()
  end
end

---A declaration, assignment or call without its semicolon, as in the header of a `for`.
---@param parser wgsl.Parser
---@return wgsl.Node
local function simple_statement(parser)
  local line = parser.token.line
  if VARIABLES[parser.token.text] then
    return keyword_form(parser, { [parser.token.text] = variable })
  elseif parser:accept "_" then
    parser:expect "="
    return { kind = "phony", line = line, value = parser:expression() }
  end
  local target = parser:unary()
  local sign = parser.token.text
  if parser:accept "++" or parser:accept "--" then
    local one = { kind = "int", line = line, text = "1", implied_by = sign }
    return { kind = "assign", line = line, target = target, op = sign:sub(2), value = one }
  elseif ASSIGNMENTS[sign] then
    parser:advance()
    local op = sign ~= "=" and sign:sub(1, -2) or nil
    return { kind = "assign", line = line, target = target, op = op, value = parser:expression() }
  elseif target.kind ~= "call" then
    parser:unexpected "an assignment or a call"
  end
  return target
end

---@param parser wgsl.Parser
---@return wgsl.Node
local function statement(parser)
  if statements[parser.token.text] then return keyword_form(parser, statements) end
  local node = simple_statement(parser)
  parser:expect ";"
  return node
end

---@param parser wgsl.Parser
---@return wgsl.Node
local function block(parser)
  no_attributes(parser)
  local node = { kind = "block", line = parser.token.line, body = {} }
  parser:expect "{"
  while not parser:accept "}" do
    no_attributes(parser)
    if parser.token.kind == "end" then
      errors.fail_at(node.line, "this '{' is never closed")
    elseif parser.token.text == "{" then
      table.insert(node.body, parser:nested(block))
    elseif not parser:accept ";" then
      table.insert(node.body, parser:nested(statement))
    end
  end
  return node
end

---@param parser wgsl.Parser
---@param node wgsl.Node
local function loop_body(parser, node)
  local outer = parser.loop
  parser.loop = node
  node.body = block(parser).body
  parser.loop = outer
end

---Removes and returns the last statement of a body if it is of this kind.
---@param body wgsl.Node[]
---@param kind string
---@return wgsl.Node?
local function take_last(body, kind)
  return #body > 0 and body[#body].kind == kind and table.remove(body) or nil
end

-- A loop, since a chain of `else if` may be longer than the stack is deep.
statements["if"] = function(parser, node)
  while true do
    node.condition = parser:expression()
    node.body = block(parser)
    if not parser:accept "else" then return end
    if parser.token.text ~= "if" then break end
    node.otherwise = { kind = "if", line = parser:advance().line }
    node = node.otherwise
  end
  node.otherwise = block(parser)
end

function statements.switch(parser, node)
  node.value, node.clauses = parser:expression(), {}
  no_attributes(parser)
  parser:expect "{"
  while not parser:accept "}" do
    local selectors = {}
    if parser.token.text ~= "default" then parser:expect "case" end
    repeat
      local default = { kind = "default", line = parser.token.line }
      selectors[#selectors + 1] = parser:accept "default" and default or parser:expression()
    until not parser:accept "," or parser.token.text == ":" or parser.token.text == "{"
    parser:accept ":"
    table.insert(node.clauses, { selectors = selectors, body = block(parser) })
  end
end

function statements.loop(parser, node)
  loop_body(parser, node)
  node.continuing = take_last(node.body, "continuing")
end

function statements.continuing(parser, node)
  node.body = block(parser).body
  node.exit = take_last(node.body, "break_if")
end

statements["for"] = function(parser, node)
  parser:expect "("
  node.start = parser.token.text ~= ";" and simple_statement(parser) or nil
  parser:expect ";"
  node.condition = parser.token.text ~= ";" and parser:expression() or nil
  parser:expect ";"
  if VARIABLES[parser.token.text] then parser:unexpected "an assignment or a call" end
  node.update = parser.token.text ~= ")" and simple_statement(parser) or nil
  parser:expect ")"
  loop_body(parser, node)
end

statements["while"] = function(parser, node)
  node.kind, node.condition = "for", parser:expression()
  loop_body(parser, node)
end

statements["break"] = function(parser, node)
  if parser:accept "if" then
    node.kind, node.condition = "break_if", parser:expression()
  end
  parser:expect ";"
end

function statements.continue(parser)
  if parser.loop then parser.loop.has_continue = true end
  parser:expect ";"
end

statements["return"] = function(parser, node)
  node.value = parser.token.text ~= ";" and parser:expression() or nil
  parser:expect ";"
end

function statements.discard(_, node)
  errors.fail_at(node.line, "'discard' is not supported: only compute shaders are")
end

function statements.const_assert(parser, node)
  node.value = parser:expression()
  parser:expect ";"
end

---A parameter of a function or a member of a struct.
---@param parser wgsl.Parser
---@return wgsl.Node
local function field(parser)
  local node = { kind = "field", attributes = attributes(parser), line = parser.token.line }
  node.name = parser:name()
  parser:expect ":"
  node.type = parser:type()
  return node
end

function declarations.fn(parser, node)
  node.name = parser:name()
  parser:expect "("
  node.parameters = parser:list(")", field)
  if parser:accept "->" then
    local found = attributes(parser)
    node.result = parser:type()
    node.result.attributes = found
  end
  node.body = block(parser).body
end

function declarations.struct(parser, node)
  node.name = parser:name()
  parser:expect "{"
  node.members = parser:list("}", field)
end

function declarations.alias(parser, node)
  node.name = parser:name()
  parser:expect "="
  node.type = parser:type()
  parser:expect ";"
end

function declarations.var(parser, node)
  variable(parser, node)
  parser:expect ";"
end

function declarations.enable(parser, node) node.features = parser:list(";", Parser.type) end

function declarations.diagnostic(parser)
  parser:expect "("
  parser:list(")", Parser.expression)
  parser:expect ";"
end

declarations.const, declarations.override = declarations.var, declarations.var
declarations.requires, declarations.const_assert = declarations.enable, statements.const_assert

---@param source string
---@return wgsl.Node[]
return function(source)
  local parser, module = Parser.new(lexer(source)), {}
  while parser.token.kind ~= "end" do
    if not parser:accept ";" then
      local found = attributes(parser)
      if not declarations[parser.token.text] then
        parser:unexpected "a declaration (fn, var, const, override, struct or alias)"
      end
      module[#module + 1] = keyword_form(parser, declarations)
      module[#module].attributes = found
    end
  end
  return module
end
