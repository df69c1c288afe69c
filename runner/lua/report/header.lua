-- The winners of a search as a header for C and C++: a macro for each choice of each problem, and
-- for each benchmark a table to look problems up in. Users' text goes only into names, made of
-- letters and digits, and into string literals.
local cards = require "results.cards"
local searches = require "results.searches"
local selection = require "results.selection"
local text = require "common.text"
local units = require "common.units"

local header = {}

local NONE = {}
local UNVERIFIED = "/* This winner is not verified; the report of the search says why. */"

---@param value string
---@return string
local function word_of(value) return (value:gsub("[^%w]+", "_"):gsub("^_", ""):gsub("_$", "")) end

---Gives a function that makes an identifier, and never the same one twice in any letter case.
---@return fun(words: string): string
local function namer()
  local taken = {}
  return function(words)
    local stem = word_of(words)
    local name, count = stem, 1
    while taken[name:lower()] do
      count = count + 1
      name = stem .. "_" .. count
    end
    taken[name:lower()] = true
    return name
  end
end

---A "?" could begin a trigraph.
---@param value string
---@return string
local function quoted(value)
  local function octal(character) return ("\\%03o"):format(character:byte()) end
  return '"' .. value:gsub('[%c"\\?\128-\255]', octal) .. '"'
end

---@param value Scalar
---@return string
local function literal(value)
  if type(value) == "string" then return quoted(value) end
  if type(value) == "boolean" then return value and "1" or "0" end
  local whole = math.tointeger(value)
  if whole == math.mininteger then return "(-9223372036854775807 - 1)" end
  local digits = whole and tostring(whole) or units.exact(value)
  return value < 0 and "(" .. digits .. ")" or digits
end

---@param problems Searched[]
---@param name string
---@return string type that holds the parameter's value in every winner
local function type_of(problems, name)
  local chosen = "long long "
  for _, problem in ipairs(problems) do
    local value = problem.winner.params[name]
    if type(value) == "string" then return "const char *" end
    if type(value) == "number" and not math.tointeger(value) then chosen = "double " end
  end
  return chosen
end

---@param value Scalar? absent from some winners of linked axes
---@param c_type string
---@return string
local function cell_of(value, c_type)
  if value == nil then return "0" end
  if c_type == "const char *" then return quoted(units.exact(value)) end
  return (c_type == "double " and math.type(value) == "integer" and "(double)" or "")
    .. literal(value)
end

---@class HeaderGroup
---@field title string
---@field [integer] Searched

---@param lines string[]
---@param group HeaderGroup
---@param stem string
---@param name_of fun(words: string): string
local function add_macros(lines, group, stem, name_of)
  for _, problem in ipairs(group) do
    local prefix = #group > 1 and stem .. " " .. searches.label(problem.params) or stem
    lines[#lines + 1] = problem.winner.unverified and UNVERIFIED
    for _, choice in ipairs(problem.choices) do
      local value = problem.winner.params[choice]
      local name = value ~= nil and name_of(prefix .. " " .. choice):upper()
      lines[#lines + 1] = name and ("#define %s %s"):format(name, literal(value)) or nil
    end
  end
end

---Members begin with "p_", so that none is a keyword, or a macro of the application's.
---@param lines string[]
---@param group HeaderGroup
---@param stem string
---@param results Results
local function add_table(lines, group, stem, results)
  local present, member_of, types = {}, namer(), {}
  for _, problem in ipairs(group) do
    for name in pairs(problem.winner.params) do
      present[name] = true
    end
  end
  local names = text.sorted_keys(present)
  table.insert(lines, ("\nstatic const struct %s {"):format(stem))
  for i, name in ipairs(names) do
    types[i] = type_of(group, name)
    table.insert(lines, ("    %s%s;"):format(types[i], member_of("p " .. name)))
  end
  table.insert(lines, "    double seconds;\n    const char *device;")
  table.insert(lines, ("} %s[] = {"):format(stem))
  for _, problem in ipairs(group) do
    local winner, cells = assert(problem.winner), {}
    for i, name in ipairs(names) do
      cells[i] = cell_of(winner.params[name], types[i])
    end
    cells[#cells + 1] = ("%.4e"):format(winner.time.estimate_s)
    cells[#cells + 1] = quoted((cards.of(results, winner) or NONE).name or "host")
    table.insert(lines, ("    {%s},"):format(table.concat(cells, ", ")))
  end
  table.insert(lines, "};")
end

---@param results Results
---@return HeaderGroup[]
local function groups_of(results)
  local groups, by_title = {}, {}
  for _, problem in ipairs(searches.of(results)) do
    if problem.winner and problem.winner.params then
      groups[#groups + 1] = not by_title[problem.title] and { title = problem.title } or nil
      by_title[problem.title] = by_title[problem.title] or groups[#groups]
      table.insert(by_title[problem.title], problem)
    end
  end
  return groups
end

---@param selected Results
---@return string
function header.results(selected)
  local results, name_of = selection.whole(selected), namer()
  local groups = groups_of(results)
  local guard = name_of("best " .. (groups[1] and groups[1].title or "") .. " included"):upper()
  local stopped = results.complete == false and " before it was stopped" or ""
  local lines = {
    ("/* The fastest cases that gpubench tune found%s. */"):format(stopped),
    ("#ifndef %s\n#define %s"):format(guard, guard),
  }
  for _, group in ipairs(groups) do
    local stem = name_of("best " .. group.title):lower()
    table.insert(lines, "")
    add_macros(lines, group, stem, name_of)
    add_table(lines, group, stem, results)
  end
  return table.concat(lines, "\n") .. "\n\n#endif\n"
end

return header
