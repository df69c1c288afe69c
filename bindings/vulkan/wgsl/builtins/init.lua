-- Calls of built-in functions: matches the arguments to a signature from the tables in
-- this folder, then folds the call or writes its GLSL.

local constants = require "bindings.vulkan.wgsl.model.constants"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local lists = require "bindings.vulkan.wgsl.common.lists"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

---A signature reads "DOMAIN SHAPE: PARAMETERS -> RESULT". T is a type of that domain and shape, and
---S its scalar; B and I are T made of bool and i32; "index" is i32 or u32; others are WGSL's own.
---@class wgsl.Builtin
---@field [1] string signatures, separated by "|"
---@field [2] string|fun(type: wgsl.Type, context: wgsl.Context): string a template for values.apply
---@field each? fun(...): any folds one component; gets the arguments, and then T's scalar
---@field fold? fun(...): any folds the whole call; gets the same
---@field result? fun(type: wgsl.Type, context: wgsl.Context): wgsl.Type
---@field check? fun(args: wgsl.Value[])
---@field extension? string makes the call depend on other invocations, so that it stays in place

---A function that no signature describes. It gives a value, and whether that must be used.
---@alias wgsl.Special fun(context: wgsl.Context, args: wgsl.Value[], template: wgsl.Type[]): ...

local builtins = {}

---@type table<string, wgsl.Builtin|wgsl.Special>
local FUNCTIONS = {}
for _, group in ipairs {
  require "bindings.vulkan.wgsl.builtins.numeric",
  require "bindings.vulkan.wgsl.builtins.bits",
  (require "bindings.vulkan.wgsl.builtins.sync"),
} do
  for name, builtin in pairs(group) do
    FUNCTIONS[name] = builtin
  end
end

-- Each domain lists its scalars in the order in which an abstract argument prefers them.
local DOMAINS = {
  any = "abstract_int abstract_float i32 u32 f32 f16 bool",
  number = "abstract_int abstract_float i32 u32 f32 f16",
  signed = "abstract_int abstract_float i32 f32 f16",
  float = "abstract_float f32 f16",
  real = "f32 f16",
  int = "i32 u32",
}

---@param type wgsl.Type
---@param shape string
---@return boolean
local function has_shape(type, shape)
  if shape == "" then
    return types.is_flat(type)
  elseif shape == "square" then
    return type.kind == "matrix" and type.count == type.element.count
  end
  return type.kind == shape or type.name:sub(1, 4) == shape
end

---Finds T from the arguments that stand for T and S.
---@param domain string
---@param parameters string[]
---@param args wgsl.Value[]
---@param folds boolean whether T may stay abstract
---@return wgsl.Type?
local function find_generic(domain, parameters, args, folds)
  local generic, shape = {}, nil
  for index, parameter in ipairs(parameters) do
    if parameter == "T" or parameter == "S" then
      generic[#generic + 1] = args[index]
      shape = shape or parameter == "T" and args[index].type or nil
    end
  end
  local common = values.common_scalar(generic)
  for name in (DOMAINS[domain] or domain):gmatch "%S+" do
    local scalar = types[name]
    if shape and common and types.converts(common, scalar) and (folds or not scalar.abstract) then
      return types.with_scalar(shape, scalar)
    end
  end
end

---@param word string
---@param generic wgsl.Type
---@param given? wgsl.Type
---@return wgsl.Type
local function type_of(word, generic, given)
  if word == "T" or word == "S" then
    return word == "T" and generic or generic.scalar
  elseif word == "B" or word == "I" then
    return types.with_scalar(generic, word == "B" and types.bool or types.i32)
  elseif word == "index" then
    return given == types.i32 and given or types.u32
  end
  local count, scalar = word:match "^vec(%d)<(.*)>$"
  return count and types.vector(types[scalar], math.floor(count)) or types[word]
end

---@param signature string
---@param args wgsl.Value[]
---@param folds boolean
---@return wgsl.Value[]? converted
---@return wgsl.Type? result
---@return wgsl.Type? generic
local function match(signature, args, folds)
  local domain, shape, list, result = signature:match "^%s*(%w*) ?(%w*):(.*)%-> (%S+)"
  local parameters = {}
  for word in list:gmatch "%S+" do
    parameters[#parameters + 1] = word
  end
  if #parameters ~= #args then return nil end
  local generic = domain == "" and types.u32 or find_generic(domain, parameters, args, folds)
  if not generic or not has_shape(generic, shape) then return nil end
  local converted = {}
  for index, arg in ipairs(args) do
    local type = type_of(parameters[index], generic, arg.type)
    if not types.converts(arg.type, type) then return nil end
    converted[index] = values.convert(arg, type)
  end
  return converted, type_of(result, generic), generic
end

---@param builtin wgsl.Builtin
---@param args wgsl.Value[]
---@param scalar wgsl.Type
---@return any
local function fold(builtin, args, scalar)
  local consts = values.consts(args)
  if builtin.fold then
    consts[#consts + 1] = scalar
    return builtin.fold(table.unpack(consts))
  end
  return constants.map(function(...)
    local parts = { ... }
    parts[#parts + 1] = scalar
    return builtin.each(table.unpack(parts))
  end, table.unpack(consts))
end

---@param context wgsl.Context
---@param builtin wgsl.Builtin
---@param args wgsl.Value[]
---@param result wgsl.Type
---@param generic wgsl.Type
---@return wgsl.Value?
local function translate(context, builtin, args, result, generic)
  local template = builtin[2]
  if type(template) == "function" then template = template(generic, context) end
  local value = values.apply(context, template, result, args)
  if not builtin.extension then return value end
  context.extensions[builtin.extension] = true
  if generic.scalar == types.f16 then
    context.extensions.GL_EXT_shader_subgroup_extended_types_float16 = true
  end
  return values.effect(context, result, value.code)
end

---@param name string
---@return boolean
function builtins.exists(name) return FUNCTIONS[name] ~= nil end

---@param context wgsl.Context
---@param name string
---@param args wgsl.Value[]
---@param template wgsl.Type[]
---@return wgsl.Value? result
---@return boolean? must_use
function builtins.call(context, name, args, template)
  local builtin = FUNCTIONS[name]
  if #template ~= (name == "bitcast" and 1 or 0) then
    fail("'%s' cannot take %d template arguments", name, #template)
  elseif type(builtin) == "function" then
    return builtin(context, args, template)
  end
  ---@cast builtin wgsl.Builtin
  local folds = not builtin.extension and lists.all(args, values.is_const)
  for signature in builtin[1]:gmatch "[^|]+" do
    local converted, result, generic = match(signature, args, folds)
    if converted and result and generic then
      result = builtin.result and builtin.result(generic, context) or result
      if builtin.check then builtin.check(converted) end
      if not folds then return translate(context, builtin, converted, result, generic), true end
      local const = constants.fit_all(fold(builtin, converted, generic.scalar), result)
      return { type = result, const = const }, true
    end
  end
  return fail("'%s' does not take (%s)", name, values.type_names(args))
end

return builtins
