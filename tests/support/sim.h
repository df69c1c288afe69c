/* The simulated card of the tests: the dry driver, wrapped with real memory, a scripted clock and
 * faults. */
#ifndef GPUBENCH_TESTS_SIM_H
#define GPUBENCH_TESTS_SIM_H

#include "bindings/cuda/device/driver.h"

#include <lua.h>

/* What a test may change between calls. Times are in microseconds. */
typedef struct {
    double noise;        /* the deviation of each reading */
    double wander;       /* the deviation of a slow drift of the work's length, as a fraction, */
    double wander_calls; /* which forgets its past over this many launches */
    double ramp;         /* work is longer by this fraction at first, */
    double ramp_calls;   /* and that fades over this many launches */
    double slope;        /* work grows by this fraction with each launch */
    double blocks;       /* not 0: a launch waits for its stream, as under a profiler */
    double fail_at;      /* the driver call that fails, counted from 1 from when this is set */
    double fail_with;    /* its result, in place of one that leaves the device usable */
    double late_uploads; /* not 0: an upload reads its source only when it must */
    double capped_s;     /* the power cap holds the clock down for so many seconds from now */
    double throttle;     /* what NVML reports, */
    double others;       /* the other processes that it lists as computing, */
    double drawing;      /* and those that it lists as drawing */
} SimSettings;

extern SimSettings sim;

void sim_install(void);

/* Adds cuda.sim and cuda.sim_log to scripts' globals. */
int sim_prepare(lua_State *L);

/* ---- Between the simulator's own files ---- */

void sim_install_clock(void);
void sim_install_memory(void);
void sim_install_nvml(void);
void sim_install_model(void);
void sim_install_cupti(void);
void sim_install_capture(void);
void sim_restart_clock(void);

/* The card's clock, as a share of its usual one. */
double sim_clock_share(void);

/* The holds, launches and events since the last change of settings, as far as there is room: each
 * is `command@stream `, with a kernel's name for a launch. What a graph captures is left out. */
const char *sim_log(void);
void sim_log_add(const char *command, int stream);
void sim_log_clear(void);

/* Sets `fail_at` and `fail_with`. */
void sim_fail(int call, int result);

/* Counts handles that are made (+1) and destroyed (-1). */
void sim_count(int change);

/* Adds work of that many microseconds to a stream; false if it is only being captured. */
bool sim_spend(CUstream stream, double micros);

/* The same for a kernel, or for a memset if `name` is NULL. */
bool sim_run(CUstream stream, const char *name, double micros);

/* Shows CUPTI what ran, with times in microseconds. */
void sim_trace(const char *name, int stream, double start, double end);

/* Shows it an allocation or a release, and a call of cudaStreamSynchronize. */
void sim_trace_allocation(uint64_t address, size_t bytes, bool is_made);
void sim_trace_wait(void);

/* Launches a kernel of foreign code that spins for that long. */
CUresult sim_launch_foreign(CUstream stream, double micros);

/* Launches one on a stream of its own once the device has next been waited for. */
void sim_launch_late(double micros);

/* cuda.sim_foreign(), which sim_foreign.c describes. */
int sim_foreign(lua_State *L);

/* Returns once a reading of the sensors that began after this call has been stored. */
void sim_await_sensors(void);

/* Waits for a stream, or all for NULL. Behind a shut gate that really blocks. */
CUresult sim_wait(CUstream only);

/* Does what the runner's own fill and compare kernels would. */
void sim_run_builtin(const char *name, void **arguments);

/* Computes a kernel of tests/capture/kernels.cu, and gives its microseconds; 0 for any other. */
double sim_run_captured(CUfunction function, void **arguments);

#endif
