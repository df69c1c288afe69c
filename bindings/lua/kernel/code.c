#include "bindings/lua/kernel/code.h"

#include "bindings/base/activity.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/json_value.h"
#include "bindings/lua/kernel/launch.h"

#include <stdio.h>

typedef struct {
    Resource resource;
    Module *module;
} ModuleHandle;

static const ResourceClass module_class;

/* The readers leave their arrays on the stack; the table that they read keeps the strings. */
static Strings read_strings(lua_State *L, int table, const char *key) {
    size_t count = option_push(L, table, key) ? lua_rawlen(L, -1) : 0;
    const char **items = lua_newuserdatauv(L, count * sizeof *items, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -2, (lua_Integer)i + 1);
        items[i] = luaL_checkstring(L, -1);
        lua_pop(L, 1);
    }
    return (Strings){items, count};
}

static SourceFile read_file(lua_State *L, int table) {
    SourceFile file = {.name = option_string(L, table, "name")};
    option_push(L, table, "text");
    file.text = luaL_checklstring(L, -1, &file.size);
    lua_pop(L, 1);
    return file;
}

static Source read_source(lua_State *L, int table) {
    luaL_checkstack(L, 20, NULL);
    Source source = {.file = read_file(L, table)};
    source.language = option_string(L, table, "language");
    source.language = source.language ? source.language : "";
    source.arch = option_string(L, table, "arch");
    source.kernels = read_strings(L, table, "kernels");
    source.defines = read_strings(L, table, "defines");
    source.include = read_strings(L, table, "include");
    source.options = read_strings(L, table, "options");
    source.header_count = option_push(L, table, "headers") ? lua_rawlen(L, -1) : 0;
    SourceFile *headers = lua_newuserdatauv(L, source.header_count * sizeof *headers, 0);
    for (size_t i = 0; i < source.header_count; i++) {
        lua_rawgeti(L, -2, (lua_Integer)i + 1);
        headers[i] = read_file(L, -1);
        lua_pop(L, 1);
    }
    source.headers = headers;
    return source;
}

/* Replaces the script's table at 1 with a Compilation, by way of bindings/lua/kernel/code.lua. */
static void describe_source(lua_State *L, const Api *api, const char *what) {
    lua_settop(L, 1);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "bindings.lua.kernel.code");
    lua_call(L, 1, 1);
    lua_pushstring(L, what);
    lua_pushvalue(L, 1);
    lua_pushstring(L, api->backend->name);
    lua_pushstring(L, api->translate);
    lua_pushvalue(L, lua_upvalueindex(2));
    luaL_where(L, 1);
    if (lua_pcall(L, 6, 1, 0) != LUA_OK)
        luaL_error(L, "%s", luaL_tolstring(L, -1, NULL));
    lua_replace(L, 1);
}

/* Leaves the module at 1. Its user value lists the kernels' names. */
static void compile(lua_State *L, const char *what) {
    const Api *api = lua_touserdata(L, lua_upvalueindex(1));
    describe_source(L, api, what);
    devices_use(L, api->backend);
    activity_block(L, api->backend, "loading a kernel");
    Source source = read_source(L, 1);
    ModuleHandle *handle = resource_new(L, &module_class, api->backend);
    raise_unless_ok(L, api->backend->compile(&source, &handle->module));
    handle->resource.release_waits = true;
    resource_open(&handle->resource);
    option_push(L, 1, "kernels");
    lua_setiuservalue(L, -2, 1);
    lua_replace(L, 1);
    lua_settop(L, 1);
}

static int push_kernel(lua_State *L, size_t index) {
    const ModuleHandle *module = lua_touserdata(L, 1);
    const Backend *backend = module->resource.backend;
    lua_getiuservalue(L, 1, 1);
    lua_rawgeti(L, -1, (lua_Integer)index + 1);
    KernelHandle *handle = resource_new(L, &kernel_class, backend);
    handle->kernel = backend->kernel(module->module, index);
    snprintf(handle->name, sizeof handle->name, "%s", lua_tostring(L, -2));
    resource_need(L, -1, 1);
    resource_open(&handle->resource);
    return 1;
}

int code_kernel(lua_State *L) {
    compile(L, "kernel");
    return push_kernel(L, 0);
}

int code_module(lua_State *L) {
    compile(L, "module");
    return 1;
}

static int module_kernel(lua_State *L) {
    resource_check(L, 1, &module_class, "kernel's self");
    const char *name = luaL_checkstring(L, 2);
    lua_getiuservalue(L, 1, 1);
    for (size_t i = 0; lua_rawgeti(L, -1, (lua_Integer)i + 1) != LUA_TNIL; i++) {
        if (lua_rawequal(L, -1, 2))
            return push_kernel(L, i);
        lua_pop(L, 1);
    }
    raise_error(L, "'%s' is not in this module's list of kernels", name);
}

static _Noreturn void lacks(lua_State *L, const Resource *resource, const char *method) {
    raise_error(L, "a %s %s has no :%s()", resource->backend->name, resource->class->name, method);
}

static int module_global(lua_State *L) {
    const ModuleHandle *handle = resource_check(L, 1, &module_class, "global's self");
    const char *name = luaL_checkstring(L, 2);
    Element element = element_check(L, 3);
    Memory memory;
    if (!handle->resource.backend->global)
        lacks(L, &handle->resource, "global");
    raise_unless_ok(L, handle->resource.backend->global(handle->module, name, &memory));
    if (memory.bytes % element_size(element) != 0 ||
        (uintptr_t)memory_address(memory) % element_size(element) != 0)
        raise_error(L, "the global '%s' has %zu bytes, which do not make aligned elements of %s",
                    name, memory.bytes, element_name(element));
    buffer_push_borrowed(L, 1, memory, element);
    return 1;
}

static void release_module(Resource *resource) {
    resource->backend->unload(((ModuleHandle *)resource)->module);
}

static int attributes(lua_State *L) {
    const KernelHandle *handle = resource_check(L, 1, &kernel_class, "attributes' self");
    if (!handle->resource.backend->attributes)
        lacks(L, &handle->resource, "attributes");
    json_t *values = json_value_anchor(L, json_object());
    raise_unless_ok(L, handle->resource.backend->attributes(handle->kernel, values));
    json_value_push(L, values);
    return 1;
}

/* Pushes { blocks_per_sm, fraction }, for *block or, where that is 0, for the best one. */
static void push_occupancy(lua_State *L, int *block, int shared_index) {
    const KernelHandle *handle = resource_check(L, 1, &kernel_class, "self");
    lua_Integer shared = lua_isnoneornil(L, shared_index)
                             ? 0
                             : value_integer(L, shared_index, "shared", 0, INT32_MAX);
    int blocks = 0;
    double fraction = 0;
    if (!handle->resource.backend->occupancy)
        lacks(L, &handle->resource, "occupancy");
    raise_unless_ok(L, handle->resource.backend->occupancy(handle->kernel, block, (uint32_t)shared,
                                                           &blocks, &fraction));
    lua_createtable(L, 0, 2);
    lua_pushinteger(L, blocks);
    lua_setfield(L, -2, "blocks_per_sm");
    lua_pushnumber(L, fraction);
    lua_setfield(L, -2, "fraction");
}

static int occupancy(lua_State *L) {
    int block = lua_isnoneornil(L, 2) ? LAUNCH_DEFAULT_BLOCK
                                      : (int)value_integer(L, 2, "block", 1, INT32_MAX);
    push_occupancy(L, &block, 3);
    return 1;
}

static int best_block(lua_State *L) {
    int block = 0;
    push_occupancy(L, &block, 2);
    lua_pushinteger(L, block);
    return 1;
}

static const luaL_Reg module_methods[] = {
    {"kernel", module_kernel}, {"global", module_global}, {NULL, NULL}};

static const ResourceClass module_class = {.name = "module",
                                           .size = sizeof(ModuleHandle),
                                           .methods = module_methods,
                                           .release = release_module};

static const luaL_Reg kernel_methods[] = {
    {"bind", launch_bind},    {"launch", launch_now},     {"attributes", attributes},
    {"occupancy", occupancy}, {"best_block", best_block}, {NULL, NULL},
};

const ResourceClass kernel_class = {
    .name = "kernel", .size = sizeof(KernelHandle), .methods = kernel_methods};
