#include "bindings/system/lua/program.h"

#include "bindings/system/program.h"

#include <errno.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* As a shell reports them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static int free_output(lua_State *L) {
    free(*(char **)lua_touserdata(L, 1));
    return 0;
}

/* Pushes a place for a pointer, which is freed when the calling function returns or raises. */
static char **push_output(lua_State *L) {
    char **output = lua_newuserdatauv(L, sizeof *output, 0);
    *output = NULL;
    luaL_newmetatable(L, "gpubench.output");
    lua_pushcfunction(L, free_output);
    lua_setfield(L, -2, "__close");
    lua_setmetatable(L, -2);
    lua_toclose(L, -1);
    return output;
}

static int run(lua_State *L) {
    int count = lua_gettop(L), ending = 0;
    luaL_checkany(L, 1);
    char **arguments = lua_newuserdatauv(L, ((size_t)count + 1) * sizeof *arguments, 0);
    for (int i = 0; i < count; i++)
        arguments[i] = (char *)luaL_checkstring(L, i + 1);
    arguments[count] = NULL;
    char **output = push_output(L);
    size_t size = 0;
    int error = program_capture(arguments, output, &size, &ending);
    if (error) {
        lua_pushstring(L, strerror(error));
        lua_pushinteger(L, error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    } else {
        lua_pushlstring(L, *output, size);
        lua_pushinteger(L, WIFEXITED(ending) ? WEXITSTATUS(ending)
                                             : EXIT_SIGNAL_BASE + WTERMSIG(ending));
    }
    return 2;
}

int program_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"run", run}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
