/* Raw addresses and opaque values, which kernels take as arguments. Neither needs a driver. */
#ifndef GPUBENCH_POINTER_H
#define GPUBENCH_POINTER_H

#include "bindings/lua/scope.h"

typedef struct {
    Resource resource;
    uint64_t address;
    Place place; /* of the buffer that it came from; PLACE_DEVICE for a bare address */
} Pointer;

/* Bytes that an API made for a kernel to take by value, such as a tensor map. */
typedef struct {
    Resource resource;
    size_t size;
    unsigned char bytes[128];
} Opaque;

extern const ResourceClass pointer_class, opaque_class;

/* `origin` is the index of the buffer or pointer that the address came from, or 0. */
void pointer_push(lua_State *L, uint64_t address, Place place, int origin);

/* pointer(address), for scripts. */
int pointer_new(lua_State *L);

#endif
