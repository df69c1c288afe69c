#include "bindings/cuda/library/library.h"

#include "bindings/cuda/device/device.h"
#include "bindings/cuda/library/call.h"
#include "bindings/cuda/library/loaded.h"
#include "bindings/cuda/library/native.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/element.h"

/* Its user value is the Library of init.lua. */
static const ResourceClass library_class;

/* Reads the HostType on top of the stack, and pops it. */
static HostType pop_type(lua_State *L) {
    static const char *const kinds[] = {"buffer", "number",    "boolean", "bytes", "stream", "text",
                                        "handle", "reference", "object",  "enum",  "void",   NULL};
    HostType type = {.kind = (HostKind)option_choice(L, -1, "kind", kinds)};
    type.size = (size_t)option_integer(L, -1, "size", 0, LUA_MAXINTEGER, 0);
    type.alignment = (size_t)option_integer(L, -1, "alignment", 0, LUA_MAXINTEGER, 0);
    type.element = option_push(L, -1, "element") ? element_check(L, -1) : ELEMENT_ANY;
    lua_pop(L, 2);
    return type;
}

static uintptr_t address_in(lua_State *L, int table, const char *key) {
    return (uintptr_t)option_integer(L, table, key, 0, LUA_MAXINTEGER, 0);
}

static HostRuntime read_runtime(lua_State *L, int library) {
    option_push(L, library, "runtime");
    HostRuntime runtime = {
        .last_error = (int (*)(void))address_in(L, -1, "last_error"),
        .error_name = (const char *(*)(int))address_in(L, -1, "error_name"),
        .error_text = (const char *(*)(int))address_in(L, -1, "error_text"),
        .launched = (unsigned *)address_in(L, -1, "launched"),
    };
    lua_pop(L, 1);
    return runtime;
}

/* The function's strings stay in its description, which the library keeps. */
static void read_function(lua_State *L, int description, HostFunction *function) {
    function->name = option_string(L, description, "name");
    function->thunk = (HostThunk *)address_in(L, description, "thunk");
    function->address = (void (*)(void))address_in(L, description, "address");
    option_push(L, description, "result");
    function->status = option_string(L, -1, "status");
    function->result = pop_type(L);
    option_push(L, description, "parameters");
    function->count = lua_rawlen(L, -1);
    if (function->count > HOST_MOST_PARAMETERS)
        raise_error(L, "%s has more than %d parameters", function->name, HOST_MOST_PARAMETERS);
    for (size_t i = 0; i < function->count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        function->parameters[i] = pop_type(L);
    }
    lua_pop(L, 1);
    if (function->address)
        raise_unless_ok(L, host_prepare_interface(function));
}

static int library_func(lua_State *L) {
    enum { SELF = 1, NAME, LIBRARY, FUNCTIONS, DESCRIPTION };
    resource_check(L, SELF, &library_class, "func's self");
    const char *name = luaL_checkstring(L, NAME);
    lua_settop(L, NAME);
    lua_getiuservalue(L, SELF, 1);
    option_push(L, LIBRARY, "functions");
    if (!option_push(L, FUNCTIONS, name))
        raise_error(L, "'%s' is not in this library's list of functions", name);
    HostFunction *function = foreign_push_function(L, SELF, &host_operations, &cuda_backend, name);
    function->runtime = read_runtime(L, LIBRARY);
    read_function(L, DESCRIPTION, function);
    return 1;
}

int cuda_library(lua_State *L) {
    if (!state_of(L)->scope.active)
        devices_use(L, &cuda_backend); /* raises the error for a call outside a case */
    lua_settop(L, 1);
    luaL_requiref(L, "gpubench.library", library_native_open, false);
    luaL_requiref(L, "gpubench.loaded", loaded_open, false);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "bindings.cuda.library");
    lua_call(L, 1, 1);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    luaL_where(L, 1);
    if (lua_pcall(L, 3, 1, 0) != LUA_OK)
        luaL_error(L, "%s", luaL_tolstring(L, -1, NULL));
    Resource *library = resource_new(L, &library_class, NULL);
    lua_insert(L, -2);
    lua_setiuservalue(L, -2, 1);
    resource_open(library);
    return 1;
}

/* The code stays loaded. The handle ends with its case, so that each case reports the files. */
static void release_library(Resource *resource) {
    (void)resource;
}

static const luaL_Reg methods[] = {{"func", library_func}, {NULL, NULL}};

static const ResourceClass library_class = {
    .name = "library", .size = sizeof(Resource), .methods = methods, .release = release_library};
