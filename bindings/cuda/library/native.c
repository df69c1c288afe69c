#include "bindings/cuda/library/native.h"

#include "bindings/cuda/compile/c_types.h"
#include "bindings/cuda/compile/nvcc/nvcc.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/library/describe.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/foreign/foreign.h"
#include "bindings/lua/kernel/compilation.h"
#include "bindings/system/child.h"
#include "bindings/system/dry_run.h"
#include "bindings/system/preparing.h"

#include <dlfcn.h>
#include <link.h>

/* Pushes nil, the status's message, and whether it is a reason to skip. */
static int push_failure(lua_State *L, Status status) {
    lua_pushnil(L);
    lua_pushstring(L, status_message());
    lua_pushboolean(L, status == STATUS_UNAVAILABLE);
    return 3;
}

static int find_nvcc(lua_State *L) {
    /* Which nvcc it is depends on the card, if there is one. */
    cuda_backend.architecture(cuda_backend.state, state_of(L)->devices.index,
                              (char[ARCH_LONGEST]){0});
    const char *path = NULL;
    Status status = nvcc_find(&path);
    if (status != STATUS_OK)
        return push_failure(L, status);
    lua_pushstring(L, path);
    return 1;
}

static int architecture(lua_State *L) {
    char arch[ARCH_LONGEST];
    bool is_known = cuda_backend.architecture(cuda_backend.state, state_of(L)->devices.index,
                                              arch) == STATUS_OK;
    lua_pushstring(L, is_known ? arch : NULL);
    return 1;
}

static Status run_nvcc(const Source *source, Compiled *compiled) {
    NvccRun run = {0};
    Status status = nvcc_run(source, "", (Strings){0}, &run);
    if (status == STATUS_OK)
        status = scratch_read(&run.scratch, NVCC_OUTPUT, &compiled->image, &compiled->size);
    compiled->log = run.log;
    run.log = NULL;
    compiled->files = run.files;
    run.files = (FilesRead){0};
    nvcc_run_free(&run);
    return status;
}

static int build(lua_State *L) {
    static const Compiler compiler = {run_nvcc, nvcc_describe, .name = "library"};
    char arch[ARCH_LONGEST];
    Source source = compilation_source(L, 1);
    if (cuda_backend.architecture(cuda_backend.state, state_of(L)->devices.index, arch) ==
        STATUS_OK)
        source.device_arch = arch;
    Compiled **compiled = compilation_push_slot(L);
    Status status = cache_compile(&compiler, &source, compiled);
    int results = 1;
    if (status == STATUS_OK)
        lua_pushlstring(L, (*compiled)->image, (*compiled)->size);
    else
        results = push_failure(L, status);
    if (*compiled)
        compilation_report(L, 1, *compiled, status);
    return results;
}

static int write_file(lua_State *L) {
    const Scratch *scratch = NULL;
    size_t size = 0;
    const char *name = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &size);
    raise_unless_ok(L, scratch_of_process(&scratch));
    raise_unless_ok(L, scratch_write(scratch, name, bytes, size));
    lua_pushfstring(L, "%s/%s", scratch->path, name);
    return 1;
}

static int use_device(lua_State *L) {
    foreign_use_device(L, &cuda_backend);
    lua_pushboolean(L, is_dry_run());
    return 1;
}

/* It is never unloaded: its CUDA runtime, threads and exit handlers outlive any case. */
static int load(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    preparing_begin(lua_pushfstring(L, "loading %s", luaL_checkstring(L, 2)));
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    Status status = handle ? STATUS_OK : status_failed("%s", dlerror());
    preparing_end();
    if (status != STATUS_OK)
        return push_failure(L, status);
    child_unbuffer_stdout();
    lua_pushlightuserdata(L, handle);
    return 1;
}

static int symbol(lua_State *L) {
    void *address = dlsym(lua_touserdata(L, 1), luaL_checkstring(L, 2));
    lua_pushinteger(L, (lua_Integer)(uintptr_t)address);
    return address ? 1 : 0;
}

static int base(lua_State *L) {
    struct link_map *map = NULL;
    if (dlinfo(lua_touserdata(L, 1), RTLD_DI_LINKMAP, &map) != 0)
        raise_error(L, "%s", dlerror());
    lua_pushinteger(L, (lua_Integer)map->l_addr);
    return 1;
}

static int text_from(lua_State *L) {
    lua_pushstring(L, ((const char *(*)(void))(uintptr_t)luaL_checkinteger(L, 1))());
    return 1;
}

static int c_type(lua_State *L) {
    const CType *type = c_type_named(luaL_checkstring(L, 1));
    if (!type)
        return 0;
    lua_pushstring(L, element_name(type->element));
    lua_pushinteger(L, (lua_Integer)element_size(type->element) * type->count);
    lua_pushboolean(L, type->count > 1);
    return 3;
}

static int name_element(lua_State *L) {
    lua_Unsigned number = (lua_Unsigned)luaL_checkinteger(L, 1);
    lua_pushstring(L, number < ELEMENT_ANY ? element_name((Element)number) : NULL);
    return 1;
}

static int skip(lua_State *L) {
    raise_push(L, status_unavailable("%s", luaL_checkstring(L, 1)));
    return lua_error(L);
}

int library_native_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"nvcc", find_nvcc},
                                         {"architecture", architecture},
                                         {"build", build},
                                         {"c_type", c_type},
                                         {"element_name", name_element},
                                         {"describe", library_describe},
                                         {"write", write_file},
                                         {"use_device", use_device},
                                         {"load", load},
                                         {"symbol", symbol},
                                         {"text_from", text_from},
                                         {"base", base},
                                         {"skip", skip},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
