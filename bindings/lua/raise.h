/* Turns a Status into a Lua error, and reads the values of a table of options. */
#ifndef GPUBENCH_RAISE_H
#define GPUBENCH_RAISE_H

#include "bindings/base/status.h"

#include <lauxlib.h>
#include <stdbool.h>

/* Scripts catch errors as strings, so an error's kind is kept beside it, in Lua's registry: a table
 * of how often each reason for a skip was raised, and the latest error that lost the device. */
#define RAISE_SKIPS "gpubench.skips"
#define RAISE_FATAL "gpubench.fatal"

/* luaL_where, but past the runner's own Lua: the place is the script's. */
void raise_push_where(lua_State *L);

/* luaL_error, with printf's formats, for a compiler that must know that it does not return. */
_Noreturn void raise_error(lua_State *L, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Pushes the error for a status that is not ok. Unavailable becomes a skip. */
void raise_push(lua_State *L, Status status);

_Noreturn void raise_status(lua_State *L, Status status);

static inline void raise_unless_ok(lua_State *L, Status status) {
    if (status != STATUS_OK)
        raise_status(L, status);
}

/* A value as a message shows it. Pushes the text. */
const char *value_text(lua_State *L, int index);

/* A whole number from `low` to `high`; 1e6 counts. `what` names it in the error. */
lua_Integer value_integer(lua_State *L, int index, const char *what, lua_Integer low,
                          lua_Integer high);

/* A field of the table at `index`, or `otherwise` where it is nil. A string stays valid for as long
 * as the table keeps it. */
lua_Integer option_integer(lua_State *L, int index, const char *key, lua_Integer low,
                           lua_Integer high, lua_Integer otherwise);
double option_number(lua_State *L, int index, const char *key, double otherwise);
bool option_boolean(lua_State *L, int index, const char *key);
const char *option_string(lua_State *L, int index, const char *key);

/* The position of the field's text in `choices`, which ends with NULL; 0 where it is nil. */
int option_choice(lua_State *L, int index, const char *key, const char *const choices[]);

/* Pushes the field, and tells whether it is there. Tables of options are read raw, so that no
 * script code runs in the middle of a binding. */
bool option_push(lua_State *L, int index, const char *key);

#endif
