/* Notes the kernels that a script launches in a case's first call, or captures in a graph. */
#ifndef GPUBENCH_LAUNCHES_H
#define GPUBENCH_LAUNCHES_H

#include "bindings/lua/kernel/handle.h"
#include "bindings/lua/state.h"

/* Counts one launch. */
Status launches_note(Tally *tally, const KernelHandle *kernel, const LaunchKey *key);

/* Call these around the first call of a case's `run`. */
void launches_begin(BindingsState *state);
void launches_end(BindingsState *state);

/* Returns that call's list of KernelRecord, or nil if it launched nothing, and forgets it. */
int launches_take(lua_State *L);

#endif
