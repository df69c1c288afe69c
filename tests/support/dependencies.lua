-- Finds what each source file requires or includes. `files` is a table of path to text.
local dependencies = {}

local LUA_FORMS = { "runner/lua/%s.lua", "runner/lua/%s/init.lua", "%s.lua", "%s/init.lua" }

-- Where a quoted string that opens at `start` ends.
local function end_of_quote(text, start)
  local quote, at = text:sub(start, start), start
  repeat
    at = text:find("[\\\n" .. quote .. "]", at + 1) or #text
    local escapes = text:sub(at, at) == "\\"
    if escapes then at = at + 1 end
  until not escapes or at >= #text
  return at
end

local function end_of(text, closer, start)
  return select(2, text:find(closer, start, true)) or #text
end

-- If a comment or string opens at `at`: where it ends and, for a string, what it holds.
local function lua_span(text, at)
  local is_comment = text:find("^%-%-", at)
  local level, first = text:match("^%[(=*)%[()", is_comment and at + 2 or at)
  if level then
    local last = end_of(text, "]" .. level .. "]", first)
    return last, not is_comment and text:sub(first, last - #level - 2) or nil
  elseif is_comment then
    return end_of(text, "\n", at) - 1
  end
end

local function c_span(text, at)
  if text:find("^/%*", at) then return end_of(text, "*/", at + 2) end
  if text:find("^//", at) then return end_of(text, "\n", at) - 1 end
end

-- The code without its comments, and with "N" in the place of the Nth string; and the strings.
local function split(text, span)
  local code, strings, from = {}, {}, 1
  local at = text:find "[-/[\"']"
  while at do
    local last, held = span(text, at)
    if text:find("^[\"']", at) then
      last = end_of_quote(text, at)
      held = text:sub(at + 1, last - 1)
    end
    if last then
      strings[#strings + 1] = held
      code[#code + 1] = text:sub(from, at - 1) .. (held and '"' .. #strings .. '"' or " ")
      from = last + 1
    end
    at = text:find("[-/[\"']", math.max(last or at, at) + 1)
  end
  return table.concat(code) .. text:sub(from), strings
end

-- The file of each name that `require` takes. A native module is listed in C as {"name", opener},
-- and lies where its opener is defined.
local function module_files(files)
  local modules, openers = {}, {}
  for path, text in pairs(files) do
    for _, form in ipairs(LUA_FORMS) do
      local name = path:match("^" .. form:gsub("%.", "%%."):gsub("%%s", "(.+)") .. "$")
      if name then modules[name:gsub("/", ".")] = path end
    end
    for opener in text:gmatch "\nint ([%w_]+)%(lua_State %*L%) {" do
      openers[opener] = path
    end
  end
  for path, text in pairs(files) do
    for name, opener in (path:find "%.c$" and text or ""):gmatch '{"(%w+%.[%w_.]+)", ([%w_]+)}' do
      modules[name] = modules[name] or openers[opener]
    end
  end
  return modules
end

-- A computed name, such as "report." .. format, stands for each module that one more word gives.
local function required(text, modules, found)
  local code, strings = split(text, lua_span)
  for number, after in code:gmatch '%f[%w_]require[%s(,]*"(%d+)"%s*()' do
    local name = strings[tonumber(number)]
    if code:find("^%.%.", after) then
      for other, path in pairs(modules) do
        if other:sub(1, #name) == name and not other:find(".", #name + 1, true) then
          found[path] = true
        end
      end
    elseif modules[name] then
      found[modules[name]] = true
    end
  end
end

local function beside(path, name)
  local joined, steps = path:match "^.*/" .. name:gsub("^%./", ""), 1
  while steps > 0 do
    joined, steps = joined:gsub("[^/.]+/%.%./", "", 1)
  end
  return joined
end

-- A header from outside the tree is given as "<name>".
local function included(path, files, modules, found)
  local code, strings = split(files[path], c_span)
  for opening, name in code:gmatch '#%s*include%s*(["<])([^">]+)' do
    local is_quoted = opening == '"'
    if is_quoted then name = strings[tonumber(name)] end
    local near = is_quoted and beside(path, name)
    found[files[near] and near or files[name] and name or "<" .. name .. ">"] = true
  end
  -- C requires a module by pushing its name. A lone word is too likely to mean something else.
  for _, name in ipairs(strings) do
    if name:find "%." and modules[name] then found[modules[name]] = true end
  end
end

-- For each .c file, the set of the other .c files whose functions it names. Includes cannot show
-- this where several .c files share one header.
function dependencies.calls(files)
  local codes, owners, calls = {}, {}, {}
  for path, text in pairs(files) do
    codes[path] = path:find "%.c$" and "\n" .. split(text, c_span) or nil
  end
  for path, code in pairs(codes) do
    for head, name in code:gmatch "\n(%a[%w_ *]-)([%w_]+)%b() {" do
      if not head:find "^static " and name ~= "main" then owners[name] = path end
    end
  end
  for path, code in pairs(codes) do
    calls[path] = {}
    for before, name in code:gmatch "([.>]?)([%a_][%w_]*)" do
      -- After "." or "->" the name is a member's.
      if owners[name] and before == "" then calls[path][owners[name]] = true end
    end
  end
  return calls
end

-- For each path, the set of the paths that it uses.
function dependencies.of(files)
  local modules, uses = module_files(files), {}
  for path, text in pairs(files) do
    uses[path] = {}
    if path:find "%.lua$" then
      required(text, modules, uses[path])
    elseif not path:find "%.js$" and not path:find "%.py$" then
      included(path, files, modules, uses[path])
    end
  end
  return uses
end

return dependencies
