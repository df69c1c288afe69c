-- The C++ that follows a library's source. For each function it exports the signature, and a thunk
-- that calls it. gpubench_library.h has the templates.
local types = require "bindings.cuda.library.types"

local adapter = {}

local MARK = "gpubench-function-"

local FUNCTION = [[
#line 1 "gpubench-function-$N"
typedef decltype(__gpubench::__host_function(+($NAME))) __gpubench_function_$N;
struct __gpubench_caller_$N {
    template <class _Result, class... _Types> static _Result __call(_Types &&...__args) {
        return ($NAME)(static_cast<_Types &&>(__args)...);
    }
};
__GPUBENCH_EXPORT const __gpubench_function_$N::__table __gpubench_signature_$N =
    __gpubench_function_$N::__signature();
__GPUBENCH_EXPORT const char *__gpubench_result_$N() {
    return __gpubench_function_$N::__result_name();
}
__GPUBENCH_EXPORT const char *__gpubench_call_$N(void **__args, void *__to) {
    return __gpubench::__guarded(
        __gpubench_function_$N::__call<__gpubench_caller_$N>, __args, __to);
}
]]

---@param names string[]
---@return string
function adapter.text(names)
  local parts = {}
  for i, name in ipairs(names) do
    if name:find "[;{}#\n]" or name:find "^%s*[%w_:]+[%s*]+[%w_]+%s*%(" then
      error(("functions of a source are given by name alone, not as '%s'"):format(name), 0)
    end
    parts[i] = FUNCTION:gsub("%$(%u+)", { N = i, NAME = name })
  end
  return table.concat(parts)
end

---For a name that is not a function the compiler prints many lines about the adapter's code.
---@param problem string
---@param file string
---@param names string[]
---@return string
function adapter.explain(problem, file, names)
  local place, cause = problem:match "\n([^\n]-%(%d+%)): error[^:\n]*: ([^\n]*)"
  local index = place and place:match("^" .. MARK:gsub("%p", "%%%0") .. "(%d+)")
  if not index then return problem end
  if cause:find("__host_function", 1, true) then
    cause = "it is not a function with a fixed list of parameters"
  end
  local message = "%s has no one host function '%s': %s"
  local advice =
    "\n(give a template its arguments, and pick an overload with static_cast<TYPE>(name))"
  local is_ambiguous = cause:find("instance of", 1, true)
  return message:format(file, names[tonumber(index)], cause) .. (is_ambiguous and advice or "")
end

---@param name string
---@param codes string of the result, and then of each parameter
---@return HostFunction
function adapter.read_signature(name, codes)
  local declared =
    { name = name, result = types.decode(string.unpack("<i8", codes)), parameters = {} }
  for position = 1, #codes // 8 - 1 do
    local parameter = types.decode(string.unpack("<i8", codes, 8 * position + 1))
    if parameter.kind == "unsupported" then
      local message = "parameter %d of %s is a C++ object, which a script cannot make; "
        .. "wrap it in a function of pointers and numbers"
      error(message:format(position, name), 0)
    end
    declared.parameters[position] = parameter
  end
  return declared
end

return adapter
