/* The kernels, copies and memsets that the process runs, on any stream and from any thread, as
 * CUPTI traces them. Work takes a little longer while it is traced. */
#ifndef GPUBENCH_CUDA_TIMELINE_H
#define GPUBENCH_CUDA_TIMELINE_H

#include "bindings/base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { OPERATION_KERNEL, OPERATION_COPY, OPERATION_MEMSET } OperationKind;

typedef struct {
    OperationKind kind;
    char *name;          /* a kernel's symbol, "copy" or "memset" */
    uint32_t stream;     /* CUPTI's number for it */
    uint64_t start, end; /* in nanoseconds */
    size_t bytes;        /* of a copy or a memset */

    /* Of a kernel. Registers and local bytes are a thread's, and shared bytes a block's. */
    uint32_t grid[3], block[3];
    uint32_t registers, shared_bytes, local_bytes;
} Operation;

/* In the order of their starts. */
typedef struct {
    Operation *operations;
    size_t count;
} Timeline;

/* The device must be idle. Unavailable, with the reason, where it cannot be traced. */
Status timeline_begin(void);

/* Follows a `timeline_begin` that succeeded, and waits for the device. Unavailable if records were
 * lost. The caller frees the timeline, whatever the status. */
Status timeline_end(Timeline *timeline);
void timeline_free(Timeline *timeline);

#endif
