-- The state of one translation: the scopes of names, and the GLSL written so far.

local fail = require("bindings.vulkan.wgsl.common.errors").fail

---What a name stands for: a value, a type or a function.
---@class wgsl.Symbol
---@field value? wgsl.Value
---@field type? wgsl.Type
---@field call? fun(args: wgsl.Value[]): wgsl.Value?
---@field must_use? boolean goes with `call`
---@field fn? wgsl.Function goes with `call`
---@field skippable? boolean a `continue` comes before this declaration in its loop

---@class wgsl.Definition
---@field symbol wgsl.Symbol
---@field scope wgsl.Scope
---@field shadowed? wgsl.Definition

---@class wgsl.Scope
---@field names string[] those that it declares
---@field visible table<string, wgsl.Definition?> one table for all the scopes of a function
---@field after_continue? boolean
---@field in_continuing? boolean

---Lines of GLSL and nested lists of them. An empty list keeps a place that can be filled later.
---@class wgsl.Lines
---@field [integer] wgsl.Lines
---@field text? string
---@field line? integer
---@field declare_in? wgsl.Lines where variables are declared, if they must outlive these lines

---@class wgsl.Context
---@field evaluate fun(context: wgsl.Context, node: wgsl.Node): wgsl.Value
---@field execute fun(context: wgsl.Context, node: wgsl.Node, frame: wgsl.Frame): boolean
---@field module_symbol fun(name: string): wgsl.Symbol? translates a declaration on first use
---@field overrides table<string, any>
---@field line integer the WGSL line being translated
---@field scope? wgsl.Scope
---@field lines wgsl.Lines where statements go
---@field globals wgsl.Lines
---@field effects integer how many operations with side effects have been written
---@field enabled table<string, boolean> WGSL's extensions
---@field extensions table<string, boolean> GLSL's
---@field workgroup_variables wgsl.Value[]
---@field resources { node: wgsl.Node, binding: string, written: wgsl.Lines }[]
---@field in_progress table<wgsl.Node|wgsl.Function, boolean?> for finding cycles
---@field syncs_storage? boolean
---@field private taken table<string, integer>
---@field private made table<string|table, any>
local Context = {}
Context.__index = Context

---@param fields table
---@return wgsl.Context
function Context.new(fields)
  fields.line, fields.effects = 1, 0
  fields.lines, fields.globals, fields.enabled, fields.extensions = {}, {}, {}, {}
  fields.workgroup_variables, fields.resources, fields.in_progress = {}, {}, {}
  fields.taken, fields.made = {}, {}
  return setmetatable(fields, Context)
end

---A GLSL name for a WGSL one. The prefix keeps it apart from all that GLSL reserves, and the
---number from its namesakes, so GLSL's scoping rules never matter.
---@param name string
---@param taken? table<string, integer> a namespace other than the module's
---@return string
function Context:unique(name, taken)
  taken = taken or self.taken
  local plain = name:gsub("[\x80-\xFF]+", "u"):gsub("_+", "_"):gsub("^_", ""):sub(1, 200)
  taken[plain] = (taken[plain] or 0) + 1
  return ("w%s_%s"):format(taken[plain] > 1 and taken[plain] or "", plain)
end

---@param name string
---@param symbol wgsl.Symbol
function Context:define(name, symbol)
  local scope = assert(self.scope)
  local shadowed = scope.visible[name]
  if shadowed and shadowed.scope == scope then
    fail("'%s' is already declared in this scope", name)
  end
  symbol.skippable = scope.after_continue
  scope.visible[name] = { symbol = symbol, scope = scope, shadowed = shadowed }
  table.insert(scope.names, name)
end

---@param name string
---@return wgsl.Symbol?
function Context:lookup(name)
  local found = self.scope and self.scope.visible[name]
  if not found then return self.module_symbol(name) end
  if found.symbol.skippable and found.scope.in_continuing then
    fail("'continuing' uses '%s', but a 'continue' skips its declaration", name)
  end
  return found.symbol
end

---Runs `action` in a new scope.
---@param action fun(): any
---@return any
function Context:scoped(action)
  local outer = assert(self.scope)
  local names, visible = {}, outer.visible
  self.scope = { names = names, visible = visible }
  local result = action()
  for _, name in ipairs(names) do
    visible[name] = visible[name].shadowed
  end
  self.scope = outer
  return result
end

---Runs `action` with its statements going to `lines`.
---@param lines wgsl.Lines
---@param action fun(): any
---@return any
function Context:into(lines, action)
  local outer = self.lines
  self.lines = lines
  local result = action()
  self.lines = outer
  return result
end

---Runs `action` at module scope, in the middle of whatever is being translated.
---@param line integer
---@param action fun(): any
---@return any
function Context:at_module_scope(line, action)
  local scope, outer_line, effects = self.scope, self.line, self.effects
  self.scope, self.line = nil, line
  local result = self:into({}, action)
  self.scope, self.line, self.effects = scope, outer_line, effects
  return result
end

---@param format string
function Context:emit(format, ...)
  table.insert(self.lines, { text = format:format(...), line = self.line })
end

---@param format string
---@return wgsl.Lines
function Context:emit_global(format, ...)
  table.insert(self.globals, { text = format:format(...), line = self.line })
  return self.globals[#self.globals]
end

---Keeps the present place among the statements, for lines that may turn out to be needed.
---@return wgsl.Lines
function Context:keep_place()
  local place = { declare_in = self.lines.declare_in }
  table.insert(self.lines, place)
  return place
end

---Declares a local variable.
---@param type wgsl.Type
---@param name string
---@param code string its first value
---@return string glsl_name
function Context:declare(type, name, code)
  local glsl = self:unique(name)
  if self.lines.declare_in then
    table.insert(self.lines.declare_in, { text = ("%s %s;"):format(type.glsl, glsl) })
    self:emit("%s = %s;", glsl, code)
  else
    self:emit("%s %s = %s;", type.glsl, glsl, code)
  end
  return glsl
end

---Calls `make` the first time that a key is seen, and remembers what it returned.
---@param key string|table
---@param make fun(): any
---@return any
function Context:once(key, make)
  self.made[key] = self.made[key] or make()
  return self.made[key]
end

return Context
