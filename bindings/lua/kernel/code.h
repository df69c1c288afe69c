/* Modules and kernels: from a script's description of its source to compiled code. */
#ifndef GPUBENCH_CODE_H
#define GPUBENCH_CODE_H

#include "bindings/lua/devices.h"
#include "bindings/lua/scope.h"

typedef struct {
    Resource resource;
    Kernel *kernel;
    char name[128];
} KernelHandle;

extern const ResourceClass kernel_class;

/* API.kernel { ... } and API.module { ... }. Their upvalues are the Api and the resolver. */
int code_kernel(lua_State *L);
int code_module(lua_State *L);

#endif
