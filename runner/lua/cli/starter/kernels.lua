-- Finds the kernels that a .cu file defines, and has nvcc tell their parameters.
local declarations = require "cli.starter.declarations"
local outline = require "gpubench.outline"

local kernels = {}

---@class FoundKernel
---@field name string
---@field declared? Declared
---@field is_guess? boolean nothing in the file uses it, so it may not compile

---@param compilation Compilation
---@return Declared[] kernels of the file, and then of its own headers
---@return table<string, true> others the names of host and device functions
local function declared_kernels(compilation)
  local list, others = {}, {}
  for _, file in ipairs { compilation, table.unpack(compilation.headers) } do
    for _, declared in ipairs(declarations.of(file.text)) do
      if declared.head:find "%f[%w_]__global__%f[^%w_]" then
        list[#list + 1] = declared
      else
        others[declared.name] = true
      end
    end
  end
  return list, others
end

---@param name string
---@return string
local function without_arguments(name) return (name:gsub("<.*", "")) end

---Leaves out the kernels of Thrust and CUB, which only their own host code can launch, and those
---with a lambda among their template's arguments, which has no name.
---@param entry OutlineEntry
---@return boolean
local function is_nameable(entry)
  local of_library = entry.name:find "^cub::" or entry.name:find "^thrust::"
  local is_mangled = entry.name:find "^_Z"
  return not (of_library or is_mangled or entry.name:find "{" or entry.name:find "__nv_h?dl_")
end

---@param entries OutlineEntry[]
---@return OutlineEntry[] chosen every overload, and one instance of each template
---@return table<string, integer> counts of the kernels that have each name
local function choose(entries)
  local chosen, counts, seen = {}, {}, {}
  for _, entry in ipairs(entries) do
    local template = entry.name:find "<" and without_arguments(entry.name) .. "<"
    if not seen[entry.symbol] then counts[entry.name] = (counts[entry.name] or 0) + 1 end
    if is_nameable(entry) and not seen[template or entry.symbol] then
      chosen[#chosen + 1] = entry
      seen[template or entry.symbol] = true
    end
    seen[entry.symbol] = true
  end
  return chosen, counts
end

---@param declared Declared
---@return string name with likely arguments, if it is a template
local function guess_name(declared)
  if not declared.template then return declared.name end
  local arguments = {}
  for _, parameter in ipairs(declared.template) do
    if parameter:find "=" then break end
    local is_type = parameter:find "^typename" or parameter:find "^class"
    arguments[#arguments + 1] = is_type and "float" or parameter:find "bool" and "false" or "32"
  end
  return ("%s<%s>"):format(declared.name, table.concat(arguments, ", "))
end

---@param entry OutlineEntry
---@param list Declared[]
---@return Declared? declared
---@return integer namesakes
local function declaration_of(entry, list)
  local found, namesakes = nil, 0
  local count = entry.types and #declarations.split(entry.types:sub(1, -2))
  for _, declared in ipairs(list) do
    if declared.name == without_arguments(entry.name) then
      namesakes = namesakes + 1
      found = found or (not count or #declared.parameters == count) and declared or nil
    end
  end
  return found, namesakes
end

---@param entries OutlineEntry[]
---@param list Declared[]
---@param others table<string, true>
---@return FoundKernel[]
local function candidates_of(entries, list, others)
  local chosen, counts = choose(entries)
  local candidates, covered = {}, {}
  for i, entry in ipairs(chosen) do
    local declared, namesakes = declaration_of(entry, list)
    local is_overloaded = counts[entry.name] > 1 or namesakes > 1 or others[entry.name]
    -- A function among a template's arguments is demangled with its own parameters.
    local name = entry.name:gsub("&%(([%w_:]+)%b()%)", "&%1")
    if is_overloaded and entry.types then name = ("(void (*)(%s)%s"):format(entry.types, name) end
    candidates[i] = { name = name, declared = declared }
    covered[without_arguments(entry.name)] = true
  end
  for _, declared in ipairs(list) do
    local may_be_unused = declared.template or declared.head:find "static"
    if may_be_unused and not covered[declared.name] then
      table.insert(
        candidates,
        { name = guess_name(declared), declared = declared, is_guess = true }
      )
      covered[declared.name] = true
    end
  end
  return candidates
end

---@param compilation Compilation
---@param candidates FoundKernel[]
---@return StarterFunction[]?
---@return string? problem
local function describe(compilation, candidates)
  compilation.kernels = {}
  for i, candidate in ipairs(candidates) do
    compilation.kernels[i] = candidate.name
  end
  local found, problem = outline.compile(compilation)
  if not found then return nil, problem end
  local functions = {}
  for i, candidate in ipairs(candidates) do
    local parameters = found.signatures[i] --[=[@as StarterParameter[]]=]
    local written = candidate.declared and candidate.declared.parameters or {}
    for at, parameter in ipairs(parameters) do
      parameter.name = written[at] and select(2, declarations.part(written[at]))
    end
    local title = without_arguments(candidate.name:gsub("^%b()", "")):match "[%w_$]*$"
    functions[i] = { name = candidate.name, title = title, parameters = parameters }
  end
  return functions
end

---Code that is compiled for its PTX, which lists the kernels.
---@param compilation Compilation
---@param notes string[] it adds what the user should know
---@return StarterFunction[]?
---@return string? problem
function kernels.of(compilation, notes)
  local found, problem = outline.compile(compilation)
  if not found then return nil, problem end
  local candidates = candidates_of(found.entries, declared_kernels(compilation))
  local certain, guesses = {}, {}
  for _, candidate in ipairs(candidates) do
    table.insert(candidate.is_guess and guesses or certain, candidate)
  end
  local functions = #guesses > 0 and describe(compilation, candidates)
  for _, guess in ipairs(guesses) do
    local note = functions and "Nothing in the file uses %s: any template arguments are guesses."
      or "Left out: %s, which the file does not use. Add it by name, with its template arguments."
    table.insert(notes, note:format(guess.declared.name))
  end
  if functions or #certain == 0 then return functions or {} end
  return describe(compilation, certain)
end

return kernels
