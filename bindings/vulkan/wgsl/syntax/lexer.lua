-- Splits WGSL text into tokens, and finds which angle brackets enclose template arguments.

local lpeg = require "lpeg"
local errors = require "bindings.vulkan.wgsl.common.errors"

---@class wgsl.Token
---@field kind "word"|"int"|"float"|"symbol"|"template"|"end"
---@field text string
---@field line integer

local P, R, S, C, Cc, Cp = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cc, lpeg.Cp

local line_break = P "\r\n" + S "\n\v\f\r" + "\u{85}" + "\u{2028}" + "\u{2029}"
local blank = line_break + S " \t" + "\u{200E}" + "\u{200F}"
local comment_mark = (1 - (P "/*" + "*/")) ^ 0 * (P "/*" * Cc(1) + P "*/" * Cc(-1)) * Cp()

-- Block comments nest. Counting keeps deep ones off LPeg's small stack.
local block_comment = lpeg.Cmt("/*", function(source, position)
  local depth = 1
  while depth > 0 do
    local change, after = comment_mark:match(source, position)
    if not change then return false end
    depth, position = depth + change, after
  end
  return position
end)
local gap = C((blank + "//" * (1 - line_break) ^ 0 + block_comment) ^ 0) * Cp()
local breaks = lpeg.Ct((C(line_break) + 1) ^ 0)

local digit, hex = R "09", R("09", "af", "AF")
local exponent = S "+-" ^ -1 * digit ^ 1
local decimal = "0" + R "19" * digit ^ 0
local function with_point(figure) return figure ^ 1 * "." * figure ^ 0 + "." * figure ^ 1 end
local hex_float = (with_point(hex) + hex ^ 1) * S "pP" * exponent * S "fh" ^ -1 + with_point(hex)
local float = "0" * S "xX" * hex_float
  + ((with_point(digit) + digit ^ 1) * S "eE" * exponent + with_point(digit)) * S "fh" ^ -1
  + decimal * S "fh"
local int = ("0" * S "xX" * hex ^ 1 + decimal) * S "iu" ^ -1

-- Names may hold any letter. What word processors put in (no-break spaces, curly quotes, dashes,
-- the minus sign) is left out, so that it is reported instead of joining a name.
local tail = R "\x80\xBF"
local punctuation = "\xC2" * (tail - S "\xAA\xB5\xBA") + "\xE2" * S "\x80\x88" + "\u{FEFF}"
local letter = R("az", "AZ") + "_" + (R "\xC2\xF4" * tail ^ 1 - punctuation)
local name_part = letter + digit

local symbol = (P "<<" + ">>" + S "+-*/%&|^<>=!") * "="
  + "<<"
  + ">>"
  + "&&"
  + "||"
  + "++"
  + "--"
  + "->"
  + (S "+-*/%&|^<>=!~()[]{},.:;@" - "/*")

local token = (
  Cc "float" * C(float) * -name_part
  + Cc "int" * C(int) * -name_part
  + Cc "word" * C(letter * name_part ^ 0)
  + Cc "symbol" * C(symbol)
) * Cp()

---@param rest string the text from the point where no token begins
---@param line integer
local function reject(rest, line)
  if rest:find "^/%*" then
    errors.fail_at(line, "this comment is never closed")
  elseif rest:find "^%d" then
    errors.fail_at(line, "malformed number '%s'", rest:match "^[%w.]+")
  elseif rest:find "^%g" then
    errors.fail_at(line, "unexpected character '%s'", rest:sub(1, 1))
  elseif rest:byte() ~= 0 and utf8.len(rest, 1, 1) then
    errors.fail_at(line, "unexpected character U+%04X", utf8.codepoint(rest))
  end
  errors.fail_at(line, "unexpected byte 0x%02X: a shader must be UTF-8 text", rest:byte())
end

---@param source string
---@return wgsl.Token[]
local function scan(source)
  local tokens, line = {}, 1
  local position = source:find "^\u{FEFF}" and 4 or 1
  while true do
    local skipped, start = gap:match(source, position)
    line = line + #breaks:match(skipped)
    if start > #source then
      tokens[#tokens + 1] = { kind = "end", text = "the end of the shader", line = line }
      return tokens
    end
    local kind, text, after = token:match(source, start)
    if not kind then reject(source:sub(start), line) end
    tokens[#tokens + 1] = { kind = kind, text = text, line = line }
    position = after
  end
end

---The specification's "template list discovery". The brackets that it finds get the kind
---"template", and a closing one is split from the rest of a `>>`, `>=` or `>>=`.
---@param tokens wgsl.Token[]
---@return wgsl.Token[]
local function mark_templates(tokens)
  local marked, pending, depth = {}, {}, 0
  local function innermost_is_open() return #pending > 0 and pending[#pending].depth >= depth end
  for index, current in ipairs(tokens) do
    while current.text:find "^>" and innermost_is_open() and pending[#pending].depth == depth do
      table.remove(pending).token.kind = "template"
      marked[#marked + 1] = { kind = "template", text = ">", line = current.line }
      current.text = current.text:sub(2)
    end
    local text = current.text
    if text == "<" and index > 1 and tokens[index - 1].kind == "word" then
      pending[#pending + 1] = { token = current, depth = depth }
    elseif text == "(" or text == "[" then
      depth = depth + 1
    elseif text == ")" or text == "]" or text == "&&" or text == "||" then
      while innermost_is_open() do
        table.remove(pending)
      end
      depth = #text == 1 and math.max(0, depth - 1) or depth
    elseif text:find "^[;{:=]$" or text:find "^[-+*/%%&|^]=$" then
      pending, depth = {}, 0
    end
    if text ~= "" then marked[#marked + 1] = current end
  end
  return marked
end

---@param source string
---@return wgsl.Token[]
return function(source) return mark_templates(scan(source)) end
