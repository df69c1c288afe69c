-- The types of host functions' parameters and results: from their names in a prototype, or from the
-- numbers in which gpubench_library.h spells what the compiler knows.
local types = {}

---@alias HostKind
---| "buffer" # a pointer to data
---| "number"
---| "boolean"
---| "bytes" # a struct by value
---| "stream"
---| "text" # const char *
---| "handle" # a pointer to what a script cannot make
---| "reference" # to data that the function may write
---| "object" # a reference to what a script cannot make
---| "enum" # as a result; a parameter is a number
---| "void"
---| "unsupported"

---@class HostType
---@field kind HostKind
---@field element? string
---@field size integer of the value, or of what a reference is to
---@field alignment? integer of what it points to
---@field status? string the type's name, where any value but 0 is a failure

---@class HostFunction
---@field name string
---@field parameters HostType[]
---@field result HostType
---@field thunk? integer the address of its adapter, once a library from source is loaded
---@field address? integer its own, once a built library is

-- As gpubench_library.h numbers them, from 0.
-- stylua: ignore
local KINDS = { "buffer", "number", "boolean", "bytes", "stream", "text", "handle", "reference",
  "object", "enum", "void", "unsupported" }
-- stylua: ignore
local ELEMENTS = { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f8e4m3", "f8e5m2", "f16",
  "bf16", "f32", "f64" }

local POINTER_BYTES = 8

-- stylua: ignore
local SCALARS = {
  char = "i8", int8_t = "i8", uint8_t = "u8", int16_t = "i16", uint16_t = "u16", int32_t = "i32",
  uint32_t = "u32", int64_t = "i64", uint64_t = "u64", size_t = "u64", ssize_t = "i64",
  ptrdiff_t = "i64", intptr_t = "i64", uintptr_t = "u64", uint = "u32", float = "f32",
  double = "f64", half = "f16", __half = "f16", nv_bfloat16 = "bf16", __nv_bfloat16 = "bf16",
  __nv_fp8_e4m3 = "f8e4m3", __nv_fp8_e5m2 = "f8e5m2", cufftHandle = "i32", cufftReal = "f32",
}

-- What can be pointed to but not passed: the element, and how many of them.
-- stylua: ignore
local VECTORS = {
  float2 = { "f32", 2 }, float4 = { "f32", 4 }, double2 = { "f64", 2 }, int2 = { "i32", 2 },
  int4 = { "i32", 4 }, uint2 = { "u32", 2 }, uint4 = { "u32", 4 }, half2 = { "f16", 2 },
  __half2 = { "f16", 2 }, __nv_bfloat162 = { "bf16", 2 }, cuComplex = { "f32", 2 },
  cufftComplex = { "f32", 2 }, cuDoubleComplex = { "f64", 2 }, cufftDoubleComplex = { "f64", 2 },
}

-- stylua: ignore
local OTHERS = {
  void = "void", bool = "boolean", _Bool = "boolean", cudaStream_t = "stream", CUstream = "stream",
  cudaEvent_t = "handle", cublasHandle_t = "handle", cublasLtHandle_t = "handle",
  cusparseHandle_t = "handle", cudnnHandle_t = "handle",
}

-- Results that report a failure, each with its name as typeid gives it.
local STATUSES = {
  cudaError_t = "9cudaError",
  CUresult = "14cudaError_enum",
  cublasStatus_t = "14cublasStatus_t",
  cudnnStatus_t = "13cudnnStatus_t",
  cufftResult = "13cufftResult_t",
  curandStatus_t = "12curandStatus",
  cusolverStatus_t = "16cusolverStatus_t",
  cusparseStatus_t = "16cusparseStatus_t",
  ncclResult_t = "12ncclResult_t",
  ["cutlass::Status"] = "N7cutlass6StatusE",
}

---@param element string
---@return integer
local function bytes_of(element)
  return tonumber(element:match "%d+") // 8
end

---@param name string
---@return HostType?
function types.named(name)
  local element, kind = SCALARS[name], OTHERS[name]
  if element then return { kind = "number", element = element, size = bytes_of(element) } end
  if STATUSES[name] then return { kind = "enum", element = "i32", size = 4, status = name } end
  return kind and { kind = kind, size = kind == "boolean" and 1 or POINTER_BYTES }
end

---Whether the word can only be a type, and so not a parameter's name.
---@param word string
---@return boolean
function types.is_known(word)
  return word == "float" or word == "double" or word == "void" or word == "bool"
end

---@param name string
---@param is_const? boolean
---@return HostType
function types.pointer_to(name, is_const)
  local pointer = { kind = "buffer", size = POINTER_BYTES }
  if name == "char" then
    pointer.kind = is_const and "text" or "buffer"
  elseif SCALARS[name] or VECTORS[name] then
    local shape = VECTORS[name] or { SCALARS[name], 1 }
    local element, count = tostring(shape[1]), shape[2]
    pointer.element = element
    pointer.alignment = bytes_of(element) * count
  end
  return pointer
end

---@param code integer
---@return HostType
function types.decode(code)
  return {
    kind = KINDS[(code & 15) + 1],
    element = ELEMENTS[(code >> 4 & 15) + 1],
    alignment = code >> 8 & 0xFFFF,
    size = code >> 24,
  }
end

---@param mangled string
---@return string? name for HostType.status
function types.status_of(mangled)
  for name, known in pairs(STATUSES) do
    if known == mangled then return name end
  end
end

return types
