-- gpubench show: print a bundled script or kernel, to read or adapt.
local console = require "common.console"
local embedded = require "gpubench.embedded"

---@return table<string, string> paths of the bundled files, by the name that `show` takes
local function bundled()
  local paths = {}
  for _, folder in ipairs { "kernels/", "scripts/" } do
    for _, path in ipairs(embedded.list(folder)) do
      paths[path:sub(#folder + 1):gsub("%.lua$", "")] = path
    end
  end
  return paths
end

---Each script with the first sentence of its opening comment.
---@return string
local function catalogue()
  local lines = {}
  for _, script in ipairs(require("cli.suite").bundled()) do
    local comment = script.source:gsub("\n%-%- ", " "):match "^%-%- ([^\n]*)" or ""
    lines[#lines + 1] = ("%-18s %s\n"):format(script.name, comment:match "^(.-%.) " or comment)
  end
  return table.concat(lines)
end

---@param text string
---@param paths table<string, string>
---@return string[] names of the bundled kernels that the text spells out, with any extension
local function kernels_named(text, paths)
  local names = {}
  for name, path in pairs(paths) do
    local stem = name:gsub("%.%w+$", "")
    local named = text:find('"' .. name .. '"', 1, true)
      or text:find('"' .. stem .. '"', 1, true) and text:find('"' .. name:sub(#stem + 1), 1, true)
    if named and path:find "^kernels/" then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

---@type Verb
return {
  declare = function(parser)
    local command = parser:command("show", "Print a bundled script or kernel, or list the scripts.")
    command:argument("bundled", "A script's name, or a kernel's file."):argname("NAME"):args "?"
  end,

  run = function(args)
    if not args.bundled then
      console.print(catalogue())
      return console.EXIT.ok
    end
    local paths = bundled()
    local name = args.bundled:gsub("^scripts/", ""):gsub("^kernels/", ""):gsub("%.lua$", "")
    if not paths[name] then
      local hint = console.suggest(name, paths)
      console.refuse("there is no bundled script or kernel '%s'%s", args.bundled, hint)
    end
    local text = assert(embedded.read(paths[name]))
    console.print(text)
    local used = table.concat(kernels_named(text, paths), ", ")
    if used ~= "" then
      console.note("it uses %s; to change one, 'show' it into the same folder", used)
    end
    return console.EXIT.ok
  end,
}
