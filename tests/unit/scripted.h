/* A scripted host, timer and work for the timing code, on a clock that costs no real time.
 *
 * Each step leaves a letter in the log: r reset, [ begin with a hold, ( begin without, a arm,
 * f flush, < start, R run, x calibration, > stop, d disarm, o release, ] submit, = read, w wait,
 * p prepare, c the calibration's cost, i idle, k a copy that wakes its engine. */
#ifndef GPUBENCH_TESTS_SCRIPTED_H
#define GPUBENCH_TESTS_SCRIPTED_H

#include "runner/core/timing/measure.h"

#define SCRIPTED_STAMPS 2e-6        /* the timer's own cost in a reading */
#define SCRIPTED_CALIBRATION 0.5e-6 /* the length of the calibration */
#define SCRIPTED_WAIT 5e-6          /* what a wait for the device costs the host */

typedef struct {
    /* What a test sets. Calls of `run` are counted from 0, which is the first call. */
    double seconds;                  /* of the work, */
    double (*factor)(size_t call);   /* times this, if given */
    double capped_until;             /* before then, the work and idling take a tenth longer */
    double issuing;                  /* what the host spends on a call of device work */
    WorkKind (*kind)(size_t call);   /* by default a kernel */
    bool (*waits)(size_t call);      /* whether it makes a call that may wait */
    bool (*gets_stuck)(size_t call); /* so that the watchdog fires */
    size_t operations;               /* in a call; 0 for work on the host alone */
    bool calibrations_get_stuck;
    double tick;    /* of the stamps, if they have one; a gate opens as one begins */
    double look;    /* the card notices the end of work this often, if not at once */
    double jitter;  /* the most by which a stamp is late */
    size_t holds;   /* that the timer grants before it refuses */
    size_t fail_at; /* the step that fails, counted from 1 */
    Timer timer;
    Work work;
    MeasureRequest request;
    Meter meter;

    /* What happened. */
    double now, patience;
    Eviction eviction;
    size_t calls, idles, steps;
    char failed_step;
    bool begun, shut, armed;
    Activity activity;
    char log[4096]; /* as much as fits */
} Scripted;

extern Scripted scripted;

/* Starts afresh: one warm kernel of that length on the GPU clock, to 1% in at most a second. */
void scripted_start(double seconds);

/* Gives the timer `idle`, at 90% of the speed that is asked for, and forgets its resolution.
 * Otherwise it is known to have no tick, and this resolution. */
#define SCRIPTED_RESOLUTION 80e-9
void scripted_add_idle(void);

/* Gives the work a `reset`, which takes a millisecond. */
void scripted_add_reset(void);

/* A `kind` that makes every call a host copy. */
WorkKind scripted_host_copy(size_t call);

/* The first call and the measurement. */
Status scripted_measure(Measurement *result);

/* How often the text is in the log. */
size_t scripted_count(const char *text);

/* A seeded number from -1 to 1. */
double scripted_noise(size_t call);

#endif
