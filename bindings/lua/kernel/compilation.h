/* Carries a Compilation, the table that code.lua makes, to a compiler, and the answer back. */
#ifndef GPUBENCH_COMPILATION_H
#define GPUBENCH_COMPILATION_H

#include "bindings/base/compiled.h"

#include <lua.h>

/* The answer lives in the table, and in values that are left on the stack. */
Source compilation_source(lua_State *L, int table);

/* Pushes a place for compiled code, which is released when it leaves the stack. */
Compiled **compilation_push_slot(lua_State *L);

/* Tells the table's `on_compiled` which files the compiler read, and its `on_made` what came out.
 * Gives NULL, or a message that is left on the stack: the compiler read a file that the script may
 * not, so the message takes the place of all that it made and said. */
const char *compilation_report(lua_State *L, int table, Compiled *compiled, Status status);

#endif
