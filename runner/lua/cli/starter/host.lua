-- Finds the host functions of a .cu file that a script can call: those that take only numbers,
-- pointers to numbers, and streams.
local compiler = require "cli.starter.compiler"
local console = require "common.console"
local embedded = require "gpubench.embedded"

---Knows which classes are numbers, as __half is. A compile of kernels has it already.
local PROBE = embedded.read "bindings/cuda/compile/include/gpubench_probe.h"

---Only kernels' parameters can be described, so `__gpubench_twin` makes a kernel with a function's
---parameters. There a stream becomes a struct, to tell it from other pointers.
local PRELUDE = [[
#include <type_traits>
template <class _Type> constexpr bool __gpubench_is_data = std::is_arithmetic<_Type>::value ||
    std::is_void<_Type>::value ||
    (std::is_class<_Type>::value && __gpubench::__of<_Type>::__scalar);
template <class _Type> constexpr bool __gpubench_fits = std::is_same<_Type, cudaStream_t>::value ||
    __gpubench_is_data<std::remove_cv_t<std::remove_pointer_t<_Type>>>;
struct __gpubench_stream {};
template <class... _Types> __global__ void __gpubench_kernel(_Types...) {}
template <class... _Types> struct __gpubench_kernel_of {
    static constexpr auto __value = &__gpubench_kernel<std::conditional_t<
        std::is_same<_Types, cudaStream_t>::value, __gpubench_stream, _Types>...>;
};
template <class _Result, class... _Types>
__host__ __device__ __gpubench_kernel_of<_Types...> __gpubench_twin(_Result (*)(_Types...));
]]

---A template's types are taken to be float.
local FORMS = { "", "<float>", "<float, float>", "<float, float, float>" }

local IS_DECLARED = "namespace __gpubench_$N { using ::%s; }"
local LEFT_OUT = "Left out: %s, which is overloaded or takes more than numbers and pointers."

---@param name string
---@return string is_function
---@return string is_kernel
---@return string has_fit_types
local function questions_about(name)
  return compiler.call(name, ""),
    compiler.launch(name),
    compiler.call(name, "static_assert((__gpubench_fits<_Types> && ...))")
end

---@param name string
---@param count integer of its definitions
---@param answers table<string, Answer>
---@return string? callable the name with any template arguments
---@return boolean? is_left_out it is a host function that a script cannot call
local function judge(name, count, answers)
  for _, form in ipairs(FORMS) do
    local is_function, is_kernel, has_fit_types = questions_about(name .. form)
    if next(answers[is_function].own) and not answers[is_function].errors then
      if not (answers[is_kernel].errors or ""):find "host function" then return nil end
      if answers[has_fit_types].errors then return nil, true end
      return name .. form
    end
  end
  local declared = answers[IS_DECLARED:format(name)]
  return nil, count > 1 and next(declared.own) ~= nil and not declared.errors
end

---@param compilation Compilation
---@param listing Listing
---@param notes string[] it adds what the user should know
---@return StarterFunction[]
return function(compilation, listing, notes)
  local names, counts = compiler.definitions(listing.mentions, listing.main)
  local questions, candidates = {}, {}
  for _, name in ipairs(names) do
    questions[#questions + 1] = IS_DECLARED:format(name)
    for _, form in ipairs(FORMS) do
      table.move({ questions_about(name .. form) }, 1, 3, #questions + 1, questions)
    end
  end
  local answers, mentions = compiler.ask(compilation, questions, PROBE .. PRELUDE)
  for _, name in ipairs(names) do
    local callable, is_left_out = judge(name, counts[name], answers)
    if callable and name ~= "main" then
      local kernel = ("decltype(__gpubench_twin(&::%s))::__value"):format(callable)
      table.insert(candidates, { name = callable, plain = name, kernel = kernel })
    elseif is_left_out and name ~= "main" then
      table.insert(notes, LEFT_OUT:format(name))
    end
  end
  compilation.text = compilation.text .. "\n\n" .. PRELUDE
  local functions, problem = compiler.describe(compilation, candidates, mentions)
  if not functions then console.refuse("%s", problem) end ---@cast functions -nil
  for _, func in ipairs(functions) do
    for _, parameter in ipairs(func.parameters) do
      if parameter.kind == "bytes" then parameter.kind = "stream" end
    end
  end
  return functions
end
