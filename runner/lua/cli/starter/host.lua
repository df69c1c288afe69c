-- Finds the host functions of a .cu file that a script can call, by the types as they are written.
local declarations = require "cli.starter.declarations"

-- stylua: ignore
local TYPES = {
  float = "f32", double = "f64", half = "f16", __half = "f16", __nv_bfloat16 = "bf16",
  char = "i8", ["unsigned char"] = "u8", short = "i16", ["unsigned short"] = "u16",
  int = "i32", unsigned = "u32", ["unsigned int"] = "u32", size_t = "u64",
  long = "i64", ["long long"] = "i64", ["unsigned long"] = "u64", ["unsigned long long"] = "u64",
  int8_t = "i8", int16_t = "i16", int32_t = "i32", int64_t = "i64",
  uint8_t = "u8", uint16_t = "u16", uint32_t = "u32", uint64_t = "u64",
}
local UNSAID = { const = "", volatile = "", __restrict__ = "", __restrict = "", std = "" }

---@param written string
---@param generic table<string, string> the template's types
---@return StarterParameter?
local function read_parameter(written, generic)
  local type, name = declarations.part(written)
  local words, stars = type:gsub("[%w_]+", UNSAID):gsub("[%w_]+", generic):gsub("%*", "")
  words = words:gsub("::", ""):gsub("%s+", " "):match "^ ?(.-) ?$"
  local kind
  if stars == 1 then
    kind = (TYPES[words] or words == "void") and "buffer"
  elseif stars == 0 then
    kind = TYPES[words] and "number" or ({ bool = "boolean", cudaStream_t = "stream" })[words]
  end
  return kind and { kind = kind, type = TYPES[words], name = name } or nil
end

---A template's types are taken to be float.
---@param declared Declared
---@return StarterFunction?
local function read_function(declared)
  local generic, arguments, parameters = {}, {}, {}
  for i, parameter in ipairs(declared.template or {}) do
    local name = parameter:match "^typename%s+([%w_]+)" or parameter:match "^class%s+([%w_]+)"
    if not name then return nil end
    generic[name] = "float"
    arguments[i] = "float"
  end
  for i, written in ipairs(declared.parameters) do
    parameters[i] = read_parameter(written, generic)
    if not parameters[i] then return nil end
  end
  local suffix = declared.template and ("<%s>"):format(table.concat(arguments, ", ")) or ""
  local title = declared.name:match "[%w_]*$"
  return { name = declared.name .. suffix, title = title, parameters = parameters }
end

---@param text string
---@param notes string[] it adds what the user should know
---@return StarterFunction[]
return function(text, notes)
  local functions, counts, list = {}, {}, declarations.of(text)
  for _, declared in ipairs(list) do
    counts[declared.name] = (counts[declared.name] or 0) + 1
  end
  for _, declared in ipairs(list) do
    local is_device = declared.head:find "__global__" or declared.head:find "__device__"
    if not is_device and declared.name ~= "main" then
      local func = counts[declared.name] == 1 and read_function(declared) or nil
      functions[#functions + 1] = func
      local note = "Left out: %s, which is overloaded or takes more than numbers and pointers."
      notes[#notes + 1] = not func and note:format(declared.name) or nil
    end
  end
  return functions
end
