#include "runner/command.h"

#include "bindings/system/startup.h"
#include "runner/runner.h"

#include <stdio.h>

enum { EXIT_INTERNAL = 70 };

typedef struct {
    const char *entry;
    int argc;
    char **argv;
    lua_CFunction prepare;
    int exit_status;
} Invocation;

static int run_entry(lua_State *L) {
    Invocation *invocation = lua_touserdata(L, 1);
    if (invocation->prepare) {
        lua_pushcfunction(L, invocation->prepare);
        lua_call(L, 0, 0);
    }
    runner_push_module(L, invocation->entry);
    lua_createtable(L, invocation->argc, 1);
    for (int i = 0; i < invocation->argc; i++) {
        lua_pushstring(L, invocation->argv[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    invocation->exit_status = (int)lua_tointeger(L, -1);
    return 0;
}

int command_main(const char *entry, int argc, char **argv, lua_CFunction prepare) {
    startup_repair_process();
    startup_pin_environment();
    Invocation invocation = {entry, argc, argv, prepare, EXIT_INTERNAL};
    if (runner_call(run_entry, &invocation) != STATUS_OK)
        fprintf(stderr, "gpubench: %s\n", status_message());
    status_clear();
    return invocation.exit_status;
}
