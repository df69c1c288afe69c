/* The APIs that scripts can use. */
#ifndef GPUBENCH_APIS_H
#define GPUBENCH_APIS_H

#include "bindings/base/backend.h"

#include <lua.h>

typedef struct {
    const Backend *backend;
    /* Optional: adds to the API's table, on top of the stack, and to the globals just below it.
     * The script's resolver is at that index. */
    void (*extend)(lua_State *L, int resolver);
    /* Optional: the name of a Lua module, function(source) -> source, for languages that are
     * turned into one that the back end compiles. */
    const char *translate;
} Api;

/* Every API of this build, then NULL. The program that links the bindings defines it. */
extern const Api *const apis[];

#endif
