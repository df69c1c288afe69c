-- The script for a .py file, from its text: importing it would run it.
local declarations = require "cli.starter.declarations"
local script = require "cli.starter.script"

local python = {}

local OPENING = "local function load()\n  return python.module { file = %s, arrays = %s }\nend\n"

---The first that the file imports decides what buffers arrive as.
local ARRAYS = { "torch", "cupy", "jax", "numpy" }

local DEFINITIONS =
  { "\ndef +%s[%%s(]", "\nclass +%s[%%s(:]", "\n%s *=", "\nfrom [^\n]*[ ,]%s%%f[^%%w_]" }

local ANNOTATED = {
  int = { kind = "number", type = "i64" },
  float = { kind = "number", type = "f64" },
  bool = { kind = "boolean" },
  str = { kind = "text" },
}

---@param text string
---@return string code in which comments are gone, and strings are empty
local function bare(text)
  local parts, from = {}, 1
  text = text:gsub("\\.", "  ")
  for at, mark in text:gmatch "()([#\"'])" do
    ---@cast at any
    if at >= from then
      local long = mark:rep(3)
      local pattern = mark == "#" and "^#[^\n]*"
        or text:sub(at, at + 2) == long and "^" .. long .. ".-" .. long
        or ("^.[^\n%s]*%s?"):format(mark, mark)
      parts[#parts + 1] = text:sub(from, at - 1) .. (mark == "#" and "" or '""')
      from = (select(2, text:find(pattern, at)) or #text) + 1
    end
  end
  return "\n" .. table.concat(parts) .. text:sub(from)
end

---Those that a call must give, by position. One with no annotation is taken for an array, unless it
---is named like a count.
---@param list string
---@return StarterParameter[]
local function read_parameters(list)
  local parameters = {}
  for _, written in ipairs(declarations.split(list)) do
    if written:find "^%*" or written:gsub("%b[]", ""):find "=" then break end
    local name, annotation = written:match "^([^:%s]*)%s*:?%s*(.*)"
    local is_count = annotation == "" and (name:lower() .. "_"):find "^nu?m?_"
    local known = ANNOTATED[is_count and "int" or annotation] or { kind = "buffer", type = "f32" }
    if name ~= "/" then
      table.insert(parameters, { kind = known.kind, type = known.type, name = name })
    end
  end
  return parameters
end

---Leaves out private functions, and kernels, which a function of the file launches.
---@param code string
---@return StarterFunction[]
local function read_functions(code)
  local functions, seen = {}, { main = true }
  for at, name, list in code:gmatch "\n()def%s+([^%s([]+)[^(]*(%b())" do
    local flat = code:sub(1, at - 1):gsub("%b()", "")
    local decorators = flat:match ".*\n[^@\n][^\n]*(\n.*)" or flat
    local is_kernel = decorators:find "triton%." or decorators:find "cuda%.jit"
    if not (is_kernel or seen[name] or name:find "^_") then
      local parameters = read_parameters(list:sub(2, -2))
      table.insert(functions, { name = name, title = name, parameters = parameters })
      seen[name] = true
    end
  end
  return functions
end

---@param code string
---@return string
local function choose_arrays(code)
  for _, package in ipairs(ARRAYS) do
    local word = "%f[%w_]" .. package .. "%f[^%w_]"
    if code:find("\n%s*import [^\n]*" .. word) or code:find("\n%s*from +" .. word) then
      return package
    end
  end
  return "dlpack"
end

---@param path string
---@return string code without comments and strings
function python.code_of(path)
  return bare(script.read(path))
end

---Whether the top level defines, assigns or imports the name.
---@param code string
---@param name string
---@return boolean
function python.defines(code, name)
  for _, form in ipairs(DEFINITIONS) do
    if code:find(form:format(name)) then return true end
  end
  return false
end

---@param code string
---@param name string of a function
---@return StarterParameter[]
function python.parameters_of(code, name)
  return read_parameters((code:match("\ndef +" .. name .. "%s*(%b())") or "()"):sub(2, -2))
end

---@param path string
---@return Starter
function python.starter(path)
  local name, code = path:match "[^/]*$", python.code_of(path)
  local arrays = choose_arrays(code)
  return {
    functions = read_functions(code),
    notes = {},
    opening = OPENING:format(script.quote(name), script.quote(arrays)),
    lookup = "load():func %s",
    memory = arrays == "numpy" and "host" or "cuda",
    needs_trust = true,
  }
end

return python
