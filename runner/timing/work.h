/* What the measuring loop times, with no word of Lua. */
#ifndef GPUBENCH_WORK_H
#define GPUBENCH_WORK_H

#include "bindings/base/activity.h"

typedef struct {
    /* Makes that many calls in a row. `seconds` is NULL except under the manual clock. */
    Status (*run)(void *context, size_t calls, double *seconds);
    /* Optional. It returns with the devices idle. */
    Status (*reset)(void *context);
    /* Waits for the devices that the case has opened. A back end's timer does without it. */
    Status (*wait)(void *context);
    void *context;
    /* Where `run` notes what it asks of the devices; NULL for work that notes nothing. */
    Activity *activity;
    /* Optional: the seconds that `reset` has spent verifying, which the time limit leaves out. */
    const double *verifying;
} Work;

#endif
