-- Finds the kernels of a .cu file: those that nvcc generates, and templates that nothing uses.
local compiler = require "cli.starter.compiler"
local console = require "common.console"

local IS_TEMPLATE = "template <class... _Types> auto __gpubench_$N() -> decltype(&::%s<_Types::__x...>);"

---The template arguments to try: none, any one to three of a type, a size and a flag, and then longer
---lists of sizes.
---@return string[]
local function guesses()
  local lists, forms = { "" }, { "", "<>" }
  for i = 1, 1 + 3 + 9 do
    for _, argument in ipairs { "float", "32", "false" } do
      lists[#lists + 1] = lists[i] .. ", " .. argument
    end
  end
  for count = 4, 10 do
    lists[#lists + 1] = (", 32"):rep(count)
    lists[#lists + 1] = ", float" .. (", 32"):rep(count - 1)
  end
  for i = 2, #lists do
    forms[#forms + 1] = "<" .. lists[i]:sub(3) .. ">"
  end
  return forms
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

---@param listing Listing
---@return Candidate[] candidates every overload, and one instance of each template
local function generated_kernels(listing)
  local candidates, seen = {}, {}
  local _, counts = compiler.definitions(listing.mentions)
  for _, entry in ipairs(listing.entries) do
    local plain = without_arguments(entry.name)
    local key = plain == entry.name and entry.symbol or plain .. "<"
    if is_nameable(entry) and not seen[key] then
      seen[key] = true
      -- A function among a template's arguments is demangled with its own parameters.
      local name = entry.name:gsub("&%(([%w_:]+)%b()%)", "&%1")
      local is_overloaded = entry.types ~= nil and (counts[plain] or 0) > 1
      if is_overloaded then name = ("(void (*)(%s)%s"):format(entry.types, name) end
      table.insert(candidates, { name = name, is_overloaded = is_overloaded })
    end
  end
  return candidates
end

---@param listing Listing
---@return string[] names that are defined, but neither used nor generated as kernels
local function unused_names(listing)
  local is_used, unused = { main = true }, {}
  for _, entry in ipairs(listing.entries) do
    is_used[without_arguments(entry.name)] = true
  end
  for _, mention in ipairs(listing.mentions) do
    if not mention.how:find "[Dd]" then is_used[mention.name] = true end
  end
  for _, name in ipairs((compiler.definitions(listing.mentions))) do
    if not is_used[name] then unused[#unused + 1] = name end
  end
  return unused
end

---Asks which of the unused names can be launched, and with which template arguments.
---@param compilation Compilation
---@param names string[]
---@return Candidate[] launchable
---@return string[] templates that may be kernels, but take none of the guesses
---@return Mention[]
local function unused_kernels(compilation, names)
  local forms, questions, launchable, left_out = guesses(), {}, {}, {}
  for _, name in ipairs(names) do
    questions[#questions + 1] = IS_TEMPLATE:format(name)
    for _, form in ipairs(forms) do
      questions[#questions + 1] = compiler.launch(name .. form)
    end
  end
  local answers, mentions = compiler.ask(compilation, questions)
  for _, name in ipairs(names) do
    local may_be_kernel, found = not answers[IS_TEMPLATE:format(name)].errors, nil
    for _, form in ipairs(forms) do
      local answer = answers[compiler.launch(name .. form)]
      found = found or answer.is_own and not answer.errors and name .. form or nil
      if (answer.errors or ""):find "cannot be configured" then may_be_kernel = false end
    end
    if found then
      table.insert(launchable, { name = found })
    elseif may_be_kernel then
      table.insert(left_out, name)
    end
  end
  return launchable, left_out, mentions
end

---@param compilation Compilation
---@param listing Listing
---@param notes string[] it adds what the user should know
---@return StarterFunction[]
return function(compilation, listing, notes)
  local certain, unused = generated_kernels(listing), unused_names(listing)
  local guessed, left_out, mentions = {}, {}, listing.mentions
  if unused[1] then guessed, left_out, mentions = unused_kernels(compilation, unused) end
  local all = table.move(guessed, 1, #guessed, #certain + 1, { table.unpack(certain) })
  -- A guess that the front end accepts may still fail later, as by using too much shared memory.
  local functions, problem = compiler.describe(compilation, all, mentions)
  for _, guess in ipairs(guessed) do
    local name, note = without_arguments(guess.name), "Nothing in the file uses %s: any template arguments are guesses."
    if functions then table.insert(notes, note:format(name)) else table.insert(left_out, name) end
  end
  for _, name in ipairs(left_out) do
    local note = "Left out: %s, which the file does not use. Add it by name, with its template arguments."
    table.insert(notes, note:format(name))
  end
  if not functions and guessed[1] then
    functions, problem = compiler.describe(compilation, certain, mentions)
  end
  return functions or console.refuse("%s", problem)
end
