/* Converts a script's `args` to the types that a kernel really takes. */
#ifndef GPUBENCH_ARGUMENTS_H
#define GPUBENCH_ARGUMENTS_H

#include "bindings/lua/kernel/handle.h"

/* Reads the list at `args`, or raises. The answer lives in values that are left on the stack. The
 * resource at `launch` keeps the arguments alive; `uses_host` tells if any is pinned memory. */
const Argument *arguments_read(lua_State *L, int args, const KernelHandle *kernel, int launch,
                               bool *uses_host);

#endif
