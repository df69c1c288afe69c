/* What the measuring loop times, with no word of Lua. */
#ifndef GPUBENCH_WORK_H
#define GPUBENCH_WORK_H

#include "bindings/base/status.h"

#include <stddef.h>

typedef struct {
    /* Makes that many calls in a row. `seconds` is NULL except under the manual clock. */
    Status (*run)(void *context, size_t calls, double *seconds);
    /* Optional. It returns with the devices idle. */
    Status (*reset)(void *context);
    /* Waits for the devices that the case has opened. */
    Status (*wait)(void);
    void *context;
} Work;

static inline Status work_reset(const Work *work) {
    return work->reset ? work->reset(work->context) : STATUS_OK;
}

#endif
