/* gpubench-sim: the command on a simulated driver. As `--lua FILE ARG...` it runs a Lua file that
 * returns a function of the arguments, with the embedded modules at hand. */
#include "runner/command.h"
#include "tests/support/sim.h"

#include <lauxlib.h>
#include <string.h>

static const char *harness;

static int load_harness(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    if (luaL_loadfile(L, harness) != LUA_OK)
        return lua_error(L);
    lua_setfield(L, -2, "harness");
    return 0;
}

int main(int argc, char **argv) {
    if (argc > 2 && strcmp(argv[1], "--lua") == 0) {
        harness = argv[2];
        return command_main("harness", argc - 2, argv + 2, load_harness);
    }
    sim_install();
    return command_main("main", argc, argv, sim_prepare);
}
