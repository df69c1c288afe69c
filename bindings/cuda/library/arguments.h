/* Converts a script's `args` to the types that a host function really takes. */
#ifndef GPUBENCH_LIBRARY_ARGUMENTS_H
#define GPUBENCH_LIBRARY_ARGUMENTS_H

#include "bindings/cuda/library/function.h"

/* As ForeignOperations.bind, for a HostFunction and a HostCall. */
void host_arguments_bind(lua_State *L, void *function, void *call, int args, int self);

#endif
