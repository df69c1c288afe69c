/* The layouts, flags and capsule names of DLPack 1. Debian 12 has only an older dlpack.h, so they
 * are declared here, and a test holds them to the header that comes with PyTorch. */
#ifndef GPUBENCH_PYTHON_DLPACK_ABI_H
#define GPUBENCH_PYTHON_DLPACK_ABI_H

#include <stdint.h>

typedef struct {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} SharedTensor;

typedef struct Unversioned {
    SharedTensor tensor;
    void *context;
    void (*deleter)(struct Unversioned *self);
} Unversioned;

typedef struct Versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct Versioned *self);
    uint64_t flags;
    SharedTensor tensor;
} Versioned;

enum { SHARED_READ_ONLY = 1 };

#define UNVERSIONED "dltensor"
#define VERSIONED "dltensor_versioned"

#endif
