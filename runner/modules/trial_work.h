/* A script's `run` and `reset` as a Work, for the steps of gpubench.trial. Each step is called with
 * a plan and an error handler. */
#ifndef GPUBENCH_TRIAL_WORK_H
#define GPUBENCH_TRIAL_WORK_H

#include "runner/core/verify/verifier.h"

#include <lua.h>

/* Stack slots of a trial's steps. A script's error waits in FAILURE while the loop unwinds. */
enum { PLAN = 1, HANDLER, RUN, RESET, FAILURE };

/* The upvalue of those steps. */
typedef struct {
    Watchdog watchdog;
    Meter meter;
    FirstCall first;
    Measurement latest;
    Series readings;   /* of the latest measurement */
    double case_began; /* when the latest full measurement did, on the host's clock */
} Instruments;

/* The context of a case's Work. */
typedef struct {
    lua_State *L;
    const char *range; /* under --once, the name of an NVTX range around the first call */
    bool in_range;
    const Backend *native; /* where a native module may send work from `run` */
    Verifier *verifier;    /* NULL for none */
} Trial;

Instruments *trial_instruments(lua_State *L);
MeasureRequest trial_request(lua_State *L);

/* Fills the stack's slots from the plan. */
Work trial_work(lua_State *L, Trial *trial);

/* That Work's `run`. */
Status trial_run(void *context, size_t calls, double *seconds);

/* Raises the script's error, or else the status, unless that is ok. */
void trial_raise(lua_State *L, Status status);

/* If the machine does not allow a step, pushes nil and the reason. Raises any other failure. */
bool trial_is_refused(lua_State *L, Status status);

#endif
