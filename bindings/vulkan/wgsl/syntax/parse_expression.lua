-- The parser's cursor over the tokens, and the grammar of expressions. Types are expressions too.

local errors = require "bindings.vulkan.wgsl.common.errors"
local set = require("bindings.vulkan.wgsl.common.lists").set

---A node of the syntax tree. Its other fields depend on its kind.
---@class wgsl.Node
---@field kind string
---@field line integer
---@field [string] any

---@class wgsl.Parser
---@field tokens wgsl.Token[]
---@field position integer
---@field token wgsl.Token the next token to read
---@field read_twice? boolean the next token stands for two
---@field depth integer
---@field loop? wgsl.Node the innermost loop being read
local Parser = {}
Parser.__index = Parser

local MAX_DEPTH = 255
local KEYWORDS = set [[alias break case const const_assert continue continuing default diagnostic
  discard else enable false fn for if let loop override requires return struct switch true var
  while _]]
local UNARY, PRODUCT, SUM, SHIFT = set "- ! ~ * &", set "* / %", set "+ -", set "<< >>"
local RELATION, BITWISE, LOGICAL = set "< > <= >= == !=", set "& | ^", set "&& ||"

---@param tokens wgsl.Token[]
---@return wgsl.Parser
function Parser.new(tokens)
  return setmetatable({ tokens = tokens, position = 1, token = tokens[1], depth = 0 }, Parser)
end

---@return wgsl.Token passed
function Parser:advance()
  local passed = self.token
  if self.read_twice then
    self.read_twice = false
    return passed
  end
  self.position = math.min(self.position + 1, #self.tokens)
  self.token = self.tokens[self.position]
  return passed
end

---@param text string
---@return boolean
function Parser:accept(text) return self.token.text == text and self:advance() ~= nil end

---@param wanted string
---@param line? integer
function Parser:unexpected(wanted, line)
  local found = self.token.kind == "end" and self.token.text or "'" .. self.token.text .. "'"
  errors.fail_at(line or self.token.line, "expected %s, found %s", wanted, found)
end

---@param text string
function Parser:expect(text)
  if not self:accept(text) then
    -- A forgotten semicolon belongs to the line before the token that reveals it.
    local previous = text == ";" and self.tokens[self.position - 1]
    self:unexpected("'" .. text .. "'", previous and previous.line or nil)
  end
end

---@return string
function Parser:name()
  if self.token.kind ~= "word" or KEYWORDS[self.token.text] then self:unexpected "a name" end
  return self:advance().text
end

---Reads items between commas, up to and including `closer`.
---@param closer string
---@param read fun(parser: wgsl.Parser): wgsl.Node
---@return wgsl.Node[]
function Parser:list(closer, read)
  local items = {}
  while self.token.text ~= closer do
    items[#items + 1] = read(self)
    if not self:accept "," then break end
  end
  self:expect(closer)
  return items
end

---@param read fun(parser: wgsl.Parser): any
---@return any
function Parser:nested(read)
  self.depth = self.depth + 1
  if self.depth > MAX_DEPTH then
    errors.fail_at(self.token.line, "nested more than %d levels deep", MAX_DEPTH)
  end
  local node = read(self)
  self.depth = self.depth - 1
  return node
end

---@return wgsl.Node[]?
function Parser:template()
  if self.token.kind == "template" and self:accept "<" then
    return self:list(">", Parser.expression)
  end
end

---A name with its template arguments, if any.
---@return wgsl.Node
function Parser:type()
  local line = self.token.line
  return { kind = "name", line = line, name = self:name(), template = self:template() }
end

---@return wgsl.Node
function Parser:primary()
  local token = self.token
  if token.kind == "int" or token.kind == "float" then
    return { kind = token.kind, line = token.line, text = self:advance().text }
  elseif self:accept "true" or self:accept "false" then
    return { kind = "bool", line = token.line, value = token.text == "true" }
  elseif self:accept "(" then
    local inner = self:expression()
    self:expect ")"
    return inner
  elseif token.kind ~= "word" or KEYWORDS[token.text] then
    self:unexpected "an expression"
  end
  local name = self:type()
  if self:accept "(" then
    local args = self:list(")", Parser.expression)
    return { kind = "call", line = token.line, callee = name, args = args }
  end
  return name
end

---Inside an expression `--` is two minus signs: `a--b` subtracts `-b`.
function Parser:split_minus_signs()
  if self.token.text == "--" then
    self.token.text = "-"
    self.read_twice = true
  end
end

---@return wgsl.Node
function Parser:unary()
  self:split_minus_signs()
  if UNARY[self.token.text] then
    local sign = self:advance()
    return { kind = "unary", line = sign.line, op = sign.text, operand = self:nested(Parser.unary) }
  end
  local node = self:primary()
  while true do
    local line = self.token.line
    if self:accept "." then
      node = { kind = "member", line = line, base = node, name = self:name() }
    elseif self:accept "[" then
      node = { kind = "index", line = line, base = node, index = self:expression() }
      self:expect "]"
    else
      return node
    end
  end
end

---@param operators table<string, true>
---@return boolean
function Parser:at_operator(operators)
  self:split_minus_signs()
  return self.token.kind == "symbol" and operators[self.token.text] == true
end

---@param left wgsl.Node
---@param read_right fun(parser: wgsl.Parser): wgsl.Node
---@return wgsl.Node
function Parser:binary(left, read_right)
  local sign = self:advance()
  local kind = LOGICAL[sign.text] and "logical" or "binary"
  return { kind = kind, line = sign.line, op = sign.text, left = left, right = read_right(self) }
end

---@param operators table<string, true>
---@param left wgsl.Node
---@param read_right fun(parser: wgsl.Parser): wgsl.Node
---@return wgsl.Node
function Parser:chain(operators, left, read_right)
  while self:at_operator(operators) do
    left = self:binary(left, read_right)
  end
  return left
end

---@param first? wgsl.Node the leftmost operand, if it has been read
---@return wgsl.Node
function Parser:product(first) return self:chain(PRODUCT, first or self:unary(), Parser.unary) end

---@param first? wgsl.Node
---@return wgsl.Node
function Parser:shift_or_sum(first)
  first = first or self:unary()
  if self:at_operator(SHIFT) then return self:binary(first, Parser.unary) end
  return self:chain(SUM, self:product(first), Parser.product)
end

---@param first? wgsl.Node
---@return wgsl.Node
function Parser:relation(first)
  local left = self:shift_or_sum(first)
  return self:at_operator(RELATION) and self:binary(left, Parser.shift_or_sum) or left
end

---WGSL gives no precedence to mixtures such as `a & b + c` and `a && b || c`.
---@return wgsl.Node
function Parser:operation()
  local node = self:unary()
  if self:at_operator(BITWISE) then
    node = self:chain({ [self.token.text] = true }, node, Parser.unary)
  else
    node = self:relation(node)
    if self:at_operator(LOGICAL) then
      node = self:chain({ [self.token.text] = true }, node, Parser.relation)
    end
  end
  for _, operators in ipairs { PRODUCT, SUM, SHIFT, RELATION, BITWISE, LOGICAL } do
    if self:at_operator(operators) then
      errors.fail_at(self.token.line, "'%s' after '%s' needs parentheses", self.token.text, node.op)
    end
  end
  return node
end

---@return wgsl.Node
function Parser:expression() return self:nested(Parser.operation) end

return Parser
