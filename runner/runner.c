#include "runner/runner.h"

#include "bindings/base/status.h"
#include "bindings/cuda/lua/outline.h"
#include "bindings/cuda/lua/toolkit.h"
#include "bindings/lua/bindings.h"
#include "bindings/lua/json/json.h"
#include "bindings/lua/keys.h"
#include "bindings/lua/state.h"
#include "bindings/python/embed/api.h"
#include "bindings/sources/bundled.h"
#include "bindings/sources/cache/api.h"
#include "bindings/sources/embedded.h"
#include "bindings/sources/scanner.h"
#include "bindings/system/lua/digest.h"
#include "bindings/system/lua/files.h"
#include "bindings/system/lua/program.h"
#include "bindings/system/startup.h"
#include "runner/modules/model.h"
#include "runner/modules/process.h"
#include "runner/modules/profiler.h"
#include "runner/modules/stats.h"
#include "runner/modules/trial.h"
#include "runner/modules/verify.h"
#include "runner/modules/width.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

#ifdef GPUBENCH_VULKAN
#include <lua-lpeg.h>
#endif

enum { EXIT_INTERNAL = 70 };

static const luaL_Reg native_modules[] = {
    {"gpubench.embedded", bundled_open},
    {"gpubench.cache", cache_api_open},
    {"gpubench.digest", digest_open},
    {"gpubench.files", files_open},
    {"gpubench.json", json_open},
    {"gpubench.keys", keys_open},
    {"gpubench.model", model_open},
    {"gpubench.outline", outline_open},
    {"gpubench.process", process_open},
    {"gpubench.program", program_open},
    {"gpubench.python", python_open},
    {"gpubench.scanner", scanner_open},
    {"gpubench.stats", stats_open},
    {"gpubench.toolkit", toolkit_open},
    {"gpubench.width", width_open},
    {"gpubench.bindings", bindings_open},
    {"gpubench.trial", trial_open},
    {"gpubench.verify", verify_open},
    {"gpubench.profiler", profiler_open},
    /* The end of the list. */
    {NULL, NULL},
};

typedef struct {
    const char *entry;
    int argc;
    char **argv;
    lua_CFunction prepare;
} Start;

static int search_embedded(lua_State *L) {
    static const char *const forms[] = {"runner/lua/%s.lua", "runner/lua/%s/init.lua", "%s.lua",
                                        "%s/init.lua"};
    const char *path = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        const EmbeddedFile *file = embedded_find(lua_pushfstring(L, forms[i], path));
        if (!file)
            continue;
        /* The "=" tells the runner's own frames from a script's, whose names begin with "@". */
        const char *name = lua_pushfstring(L, "=%s", file->name);
        if (luaL_loadbuffer(L, file->text, (size_t)(file->end - file->text), name) != LUA_OK)
            return lua_error(L);
        return 1;
    }
    lua_pushliteral(L, "no embedded file");
    return 1;
}

/* Embedded modules come second, after the native ones and before anything on disk. */
static void install_modules(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, native_modules, 0);
#ifdef GPUBENCH_VULKAN
    luaL_setfuncs(L, (const luaL_Reg[]){{"lpeg", luaopen_lpeg}, {NULL, NULL}}, 0);
#endif
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "searchers");
    for (lua_Integer i = luaL_len(L, -1); i >= 2; i--) {
        lua_rawgeti(L, -1, i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushcfunction(L, search_embedded);
    lua_rawseti(L, -2, 2);
    lua_pop(L, 3);
}

static int protected_main(lua_State *L) {
    const Start *start = lua_touserdata(L, 1);
    state_create(L);
    luaL_openlibs(L);
    install_modules(L);
    if (start->prepare) {
        lua_pushcfunction(L, start->prepare);
        lua_call(L, 0, 0);
    }
    lua_getglobal(L, "require");
    lua_pushstring(L, start->entry);
    lua_call(L, 1, 1);
    lua_createtable(L, start->argc, 1);
    for (int i = 0; i < start->argc; i++) {
        lua_pushstring(L, start->argv[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

static int add_traceback(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

int runner_main(const char *entry, int argc, char **argv, lua_CFunction prepare) {
    startup_repair_process();
    startup_pin_environment();
    Start start = {entry, argc, argv, prepare};
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("gpubench: out of host memory\n", stderr);
        return EXIT_INTERNAL;
    }
    lua_pushcfunction(L, add_traceback);
    lua_pushcfunction(L, protected_main);
    lua_pushlightuserdata(L, &start);
    int status = EXIT_INTERNAL;
    if (lua_pcall(L, 1, 1, 1) == LUA_OK)
        status = (int)lua_tointeger(L, -1);
    else
        fprintf(stderr, "gpubench: internal error: %s\n", lua_tostring(L, -1));
    lua_close(L);
    status_clear();
    return status;
}
