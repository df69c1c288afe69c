/* The runner's own kernels. The common ones compile in the background as the device opens. */
#ifndef GPUBENCH_CUDA_BUILTIN_H
#define GPUBENCH_CUDA_BUILTIN_H

#include "bindings/cuda/device/state.h"

#include <stddef.h>

enum { BUILTIN_BLOCK = 256 }; /* threads */

typedef enum {
    BUILTIN_IDLE,
    BUILTIN_PAUSE,
    BUILTIN_FLUSH,
    BUILTIN_PIN,
    BUILTIN_FILL_F32,
    BUILTIN_FILL,
    BUILTIN_NORMAL,
    BUILTIN_ASSIGN,
    BUILTIN_SCALES,
    BUILTIN_COMPARE_F32,
    BUILTIN_COMPARE,
    BUILTIN_SCRUB,
    BUILTINS
} Builtin;

Status builtins_start(Device *cuda);
void builtins_close(Device *cuda);

const char *builtin_name(Builtin builtin);

/* Launches enough threads for a grid-stride loop over `items`. */
Status builtin_launch(Device *cuda, Builtin builtin, size_t items, CUstream stream,
                      void **arguments);

#endif
