-- Splits the log of a successful compile into separate remarks for the user.
local remarks = {}

---Shows the text to the user, once for each key. The default key is the text itself.
---@alias Say fun(text: string, key: string?)

---A source position as compilers write it: "k.cu(3): " or "k.cu:3:1: ".
local PLACES = { "^.-%(%d+%): ", "^.-:%d+:%d+: " }

---@param options string[]
---@return boolean
local function asks_for_figures(options)
  for at, word in ipairs(options) do
    if word:find "^%s*%-+res%-usage" or word:find "^%s*%-+resource%-usage" then return true end
    local value = word:match "^%s*%-+Xptxas(.*)" or word:match "^%s*%-+ptxas%-options(.*)"
    if value == "" then value = options[at + 1] end
    for item in (value or ""):gmatch "[^=,%s]+" do
      if item == "-v" or item == "--verbose" then return true end
    end
  end
  return false
end

---ptxas is always run with -v, to report spills. A line that it prints without -v too has a code
---such as (C7510), or mentions "Performance".
---@param line string
---@return boolean
local function is_figure(line)
  if line:find "%d bytes stack frame, %d" then return true end
  return line:find "^ptxas info" ~= nil and not line:find "%(C%d+%)" and not line:find "Performance"
end

---@param line string
---@return boolean
local function is_noise(line)
  return not line:find "%S" or line:find "^Remark: " ~= nil
end

---@param line string
---@return boolean
local function continues(line)
  return (line:find "^[%s(]" or line:find "%): here$" or line:find "^.-:%d+:%d+: note: ") ~= nil
end

---@param log string
---@return string[][] messages each as its lines
---@return string[] figures
local function split(log)
  local messages, figures = {}, {}
  for line in log:gmatch "[^\n]+" do
    if not is_noise(line) then
      local list = is_figure(line) and figures or continues(line) and messages[#messages]
      table.insert(list or messages, list and line or { line })
    end
  end
  return messages, figures
end

---@param line string
---@return boolean
local function has_place(line)
  return (line:find(PLACES[1]) or line:find(PLACES[2])) ~= nil
end

---@param compilation Compilation
---@param log string?
---@param say Say
function remarks.find(compilation, log, say)
  if not log then return end
  local messages, figures = split(log)
  -- Each instance of a template repeats a warning, with other lines after the first.
  for _, lines in ipairs(messages) do
    local prefix = has_place(lines[1]) and "" or compilation.name .. ": "
    say(prefix .. table.concat(lines, "\n"), prefix .. lines[1])
  end
  if figures[1] and asks_for_figures(compilation.options) then
    local heading = table.concat({ compilation.name, table.unpack(compilation.defines) }, " ")
    say(heading .. ":\n" .. table.concat(figures, "\n"))
  end
end

return remarks
