-- The built-in functions on memory and between invocations: arrayLength, atomics, barriers and
-- subgroup operations. init.lua explains the entries.

local access = require "bindings.vulkan.wgsl.model.access"
local fail = require("bindings.vulkan.wgsl.common.errors").fail
local structs = require "bindings.vulkan.wgsl.model.structs"
local types = require "bindings.vulkan.wgsl.model.types"
local values = require "bindings.vulkan.wgsl.model.values"

---@type table<string, wgsl.Builtin|wgsl.Special>
local sync = {}

---Checks the number of arguments, and that the first points at a type that passes the test.
---@param name string
---@param args wgsl.Value[]
---@param count integer
---@param wanted string
---@param test fun(target: wgsl.Type, space: string): any
---@return wgsl.Value reference
local function pointee(name, args, count, wanted, test)
  local type = #args == count and args[1].type
  if not (type and type.kind == "pointer" and test(type.element, type.space)) then
    local others = ({ "", " and a value", " and two values" })[count]
    fail("'%s' takes a pointer to %s%s, not (%s)", name, wanted, others, values.type_names(args))
  end
  return access.dereference(args[1])
end

function sync.arrayLength(context, args)
  local array = pointee(
    "arrayLength",
    args,
    1,
    "a runtime-sized array",
    function(type) return type.kind == "array" and type.runtime_sized end
  )
  return { type = types.u32, code = ("uint(%s.length())"):format(values.code(context, array)) },
    true
end

---@param context wgsl.Context
---@param name string
---@param args wgsl.Value[]
---@param count integer
---@return wgsl.Type scalar
---@return string[] codes
local function atomic_args(context, name, args, count)
  local target = pointee(
    name,
    args,
    count,
    "an atomic",
    function(type) return type.kind == "atomic" end
  )
  local scalar = target.type.element
  for index = 2, count do
    args[index] = values.convert(args[index], scalar, ("argument %d of '%s'"):format(index, name))
  end
  return scalar, values.codes(context, args)
end

for name, format in pairs {
  atomicAdd = "atomicAdd(%s, %s)",
  atomicSub = "atomicAdd(%s, -%s)",
  atomicMax = "atomicMax(%s, %s)",
  atomicMin = "atomicMin(%s, %s)",
  atomicAnd = "atomicAnd(%s, %s)",
  atomicOr = "atomicOr(%s, %s)",
  atomicXor = "atomicXor(%s, %s)",
  atomicExchange = "atomicExchange(%s, %s)",
  atomicLoad = "atomicLoad(%s, gl_ScopeDevice, 0, gl_SemanticsRelaxed)",
  atomicStore = "atomicStore(%s, %s, gl_ScopeDevice, 0, gl_SemanticsRelaxed)",
} do
  sync[name] = function(context, args)
    local scalar, codes = atomic_args(context, name, args, name == "atomicLoad" and 1 or 2)
    context.extensions.GL_KHR_memory_scope_semantics = true
    local result = name ~= "atomicStore" and scalar or nil
    return values.effect(context, result, format:format(table.unpack(codes)))
  end
end

function sync.atomicCompareExchangeWeak(context, args)
  local name = "atomicCompareExchangeWeak"
  if #args == 3 then args[2] = values.pin(context, args[2]) end
  local scalar, codes = atomic_args(context, name, args, 3)
  local old =
    values.effect(context, scalar, ("atomicCompSwap(%s)"):format(table.concat(codes, ", ")))
  local type = structs.builtin_result(context, name, "old_value", scalar, "exchanged", types.bool)
  return values.apply(context, "$R($1, $1 == $2)", type, { old, args[2] })
end

for name, code in pairs {
  workgroupBarrier = "barrier()",
  storageBarrier = "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, "
    .. "gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease)",
} do
  sync[name] = function(context, args)
    if #args > 0 then
      fail("'%s' takes no arguments", name)
    elseif name == "storageBarrier" then
      context.syncs_storage, context.extensions.GL_KHR_memory_scope_semantics = true, true
    end
    return values.effect(context, nil, code)
  end
end

function sync.workgroupUniformLoad(context, args)
  local target = pointee(
    "workgroupUniformLoad",
    args,
    1,
    "workgroup memory",
    function(type, space)
      return space == "workgroup" and (type.kind == "atomic" or types.constructible(type))
    end
  )
  target = values.pin(context, target)
  values.effect(context, nil, "barrier()")
  local type = target.type.kind == "atomic" and target.type.element or target.type
  local loaded = values.effect(context, type, values.code(context, target))
  values.effect(context, nil, "barrier()")
  return loaded, true
end

---@param limit integer
---@return fun(args: wgsl.Value[])
local function constant_lane_below(limit)
  return function(args)
    local lane = args[2].const
    if not lane or lane < 0 or lane >= limit then
      fail("the invocation to broadcast from must be a constant from 0 to %d", limit - 1)
    end
  end
end

---@param extension string
---@param signature string
---@param arguments string
---@param names string WGSL's; GLSL's are the same unless given after "="
local function subgroup(extension, signature, arguments, names)
  for name, glsl in names:gmatch "(%w+)=?(%w*)" do
    local template = (glsl == "" and name or glsl) .. arguments
    sync[name] = { signature, template, extension = "GL_KHR_shader_subgroup_" .. extension }
  end
end

subgroup("basic", ": -> bool", "()", "subgroupElect")
subgroup("vote", ": bool -> bool", "($1)", "subgroupAll subgroupAny")
subgroup("ballot", ": bool -> vec4<u32>", "($1)", "subgroupBallot")
subgroup("ballot", "number: T -> T", "($1)", "subgroupBroadcastFirst")
subgroup("ballot", "number: T index -> T", "($1, uint($2))", "subgroupBroadcast")
subgroup("arithmetic", "int: T -> T", "($1)", "subgroupAnd subgroupOr subgroupXor")
subgroup("arithmetic", "number: T -> T", "($1)", "subgroupAdd subgroupMul subgroupMin subgroupMax")
subgroup("arithmetic", "number: T -> T", "($1)", "subgroupExclusiveAdd subgroupExclusiveMul")
subgroup("arithmetic", "number: T -> T", "($1)", "subgroupInclusiveAdd subgroupInclusiveMul")
subgroup("shuffle", "number: T index -> T", "($1, uint($2))", "subgroupShuffle")
subgroup("shuffle", "number: T u32 -> T", "($1, $2)", "subgroupShuffleXor")
subgroup("shuffle_relative", "number: T u32 -> T", "($1, $2)", "subgroupShuffleUp")
subgroup("shuffle_relative", "number: T u32 -> T", "($1, $2)", "subgroupShuffleDown")
subgroup("quad", "number: T index -> T", "($1, uint($2))", "quadBroadcast=subgroupQuadBroadcast")
subgroup("quad", "number: T -> T", "($1)", "quadSwapX=subgroupQuadSwapHorizontal")
subgroup("quad", "number: T -> T", "($1)", "quadSwapY=subgroupQuadSwapVertical")
subgroup("quad", "number: T -> T", "($1)", "quadSwapDiagonal=subgroupQuadSwapDiagonal")
sync.subgroupBroadcast.check = constant_lane_below(128)
sync.quadBroadcast.check = constant_lane_below(4)

return sync
