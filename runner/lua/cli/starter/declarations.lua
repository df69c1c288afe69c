-- Finds the functions that C++ text defines outside classes, for the names that a compiler's output
-- leaves out. It runs no preprocessor, so what it finds is a guess for a compiler to confirm.
local declarations = {}

---@class Declared
---@field name string with its namespaces
---@field head string what stands before the name
---@field template? string[] its parameters, as written
---@field parameters string[] as written

---@param text string
---@param at integer of a "/" or a quote
---@return integer? last of the comment or literal that begins there
local function remark_end(text, at)
  local first = text:sub(at, at)
  if first == "/" then
    return select(2, text:find("^//[^\n]*", at)) or select(2, text:find("^/%*.-%*/", at))
  end
  if first == "'" and text:sub(at - 1, at - 1):find "%x" then return nil end -- as in 1'000
  local stop = at
  repeat
    stop = text:find("[\\\n" .. first .. "]", stop + 1) or #text
    local is_escape = text:sub(stop, stop) == "\\"
    stop = is_escape and stop + 1 or stop
  until not is_escape or stop >= #text
  return stop
end

---@param text string
---@return string code without comments, literals and directives
local function bare(text)
  local parts, from, at = {}, 1, text:find "[/\"']"
  while at do
    local last = remark_end(text, at)
    if last then
      parts[#parts + 1] = text:sub(from, at - 1)
      from = last + 1
    end
    at = text:find("[/\"']", (last or at) + 1)
  end
  parts[#parts + 1] = text:sub(from)
  local code = ("\n" .. table.concat(parts, " ")):gsub("\\\n", " ")
  return (code:gsub("\n[ \t]*#[^\n]*", "\n"))
end

---Parts a list at the commas that lie in no brackets.
---@param list string
---@return string[]
function declarations.split(list)
  local items, depth, from = {}, 0, 1
  for at, mark in (list .. ","):gmatch "()([][(){}<>,])" do
    if mark ~= "," then
      depth = math.max(0, depth + (mark:find "[[({<]" and 1 or -1))
    elseif depth == 0 then
      items[#items + 1] = list:sub(from, at - 1):match "^%s*(%S.-)%s*$"
      from = at + 1
    end
  end
  return items
end

---@param head string all that stands before a "{"
---@param prefix string
---@return Declared?
local function read_function(head, prefix)
  local template = head:match "%f[%w_]template%s*(%b<>)"
  head = head:gsub("%f[%w_]template%s*%b<>", " "):gsub("%f[%w_]__[%w_]+__%s*%b()", " ")
  local before, name, list = head:match "^([^=]-)([%a_][%w_]*)%s*(%b())[%w%s]*$"
  if not name or before:find "::%s*$" or not before:find "%S" then return nil end
  list = list:sub(2, -2):gsub("%s+", " ")
  return {
    name = prefix .. name,
    head = before,
    template = template and declarations.split(template:sub(2, -2)),
    parameters = list:find "^ ?void ?$" and {} or declarations.split(list),
  }
end

---@param code string
---@param prefix string
---@param found Declared[]
local function scan(code, prefix, found)
  local from = 1
  while true do
    local open, close = code:find("%b{}", from)
    if not open then return end
    local head = (";" .. code:sub(from, open - 1)):match ".*;(.*)"
    local namespace = head:match "%f[%w_]namespace%s*([%w_:]*)%s*$"
    if namespace or head:find "%f[%w_]extern%s*$" then
      local inner = (namespace or "") ~= "" and prefix .. namespace .. "::" or prefix
      scan(code:sub(open + 1, close - 1), inner, found)
    else
      found[#found + 1] = read_function(head, prefix)
    end
    from = close + 1
  end
end

---@param text string
---@return Declared[]
function declarations.of(text)
  local found = {}
  scan(bare(text), "", found)
  return found
end

---@param parameter string as written
---@return string type
---@return string? name
function declarations.part(parameter)
  local declared = parameter:gsub("%s*=.*", "")
  local plain, arrays = declared:gsub("%s*%b[]", "")
  local type, name = plain:match "^(.*[%s*&])([%a_][%w_]*)$"
  return (type or plain) .. ("*"):rep(math.min(arrays, 1)), name
end

return declarations
