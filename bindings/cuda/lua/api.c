#include "bindings/cuda/lua/api.h"

#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/names.h"
#include "bindings/lua/pointer.h"

static int error_name(lua_State *L) {
    lua_pushstring(L, cuda_result_name(value_integer(L, 1, "an error code", 0, LUA_MAXINTEGER)));
    return 1;
}

static void extend(lua_State *L) {
    static const luaL_Reg cuda[] = {
        {"stream", cuda_stream},
        {"event", cuda_event},
        {"graph", cuda_graph},
        {"tensor_map", cuda_tensor_map},
        {"pointer", pointer_new},
        {"error_name", error_name},
        {NULL, NULL},
    };
    static const luaL_Reg cublas[] = {{"gemm", cublas_gemm}, {NULL, NULL}};
    luaL_setfuncs(L, cuda, 0);
    luaL_newlib(L, cublas);
    lua_setfield(L, -3, "cublas");
}

const Api cuda_api = {.backend = &cuda_backend, .extend = extend};
