/* Takes one sample. Every call of `run`, on any clock and any back end, is made here, and so is
 * every reading of a back end's timer. The order is always:
 *
 *     reset, begin (shut the gate), padding, flush, lead, start, run, stop, submit (open it), read
 *
 * The work's inspector, if it has one, has a step before `reset`, one after it, and one at the end.
 * Only what lies between start and stop is timed, and the device is idle before and after. */
#ifndef GPUBENCH_SAMPLE_H
#define GPUBENCH_SAMPLE_H

#include "runner/core/timing/host.h"
#include "runner/core/timing/work.h"

typedef enum {
    SPAN_DEVICE, /* between a timer's two stamps */
    SPAN_HOST,   /* on the host, until the devices have finished */
    SPAN_CALL,   /* on the host, until `run` returns */
} Span;

typedef enum {
    FLUSH_NONE,
    FLUSH_QUEUED,    /* behind the gate, straight before the first stamp */
    FLUSH_APART,     /* finished before the gate is shut */
    FLUSH_THEN_COPY, /* likewise, then a small copy wakes the copy engine */
} Flush;

typedef struct {
    const Work *work;
    size_t calls;
    double *returned; /* receives the seconds that `run` returns on the manual clock; else NULL */
    Span span;
    bool untimed;
    const Host *host; /* SPAN_DEVICE needs it only for `patience` and `issuing` */

    /* For SPAN_DEVICE. On the host, FLUSH_APART is the only flush, and needs `timer`. */
    const Timer *timer;
    Device *device;
    Queue *queue;
    Flush flush;
    bool hold;
    double lead;      /* seconds for which the device idles before the first stamp */
    unsigned padding; /* launches that do nothing, before the flush */
    double patience; /* how long `run` may take behind the gate; 0 for work that cannot get stuck */
} Sample;

typedef enum {
    GATE_AS_ASKED,
    GATE_REFUSED, /* the timer can hold nothing, so the sample was taken with no gate */
    GATE_OPENED,  /* early, for a call that would have waited behind it */
} Gate;

/* The reason for a gate that the watchdog opened. */
#define SAMPLE_STUCK "a call in it did not return while the gate was shut"

typedef struct {
    double seconds;
    double issuing;    /* the host's seconds until `run` returned; 0 without a `host` */
    Activity activity; /* of `run` */
    Gate gate;
    char reason[ACTIVITY_REASON_SIZE]; /* why the gate was refused or opened */
} Reading;

/* Whatever fails, no gate is left shut and no watchdog armed. */
Status sample_take(const Sample *sample, Reading *reading);

/* The TakeSamples that a timer is handed, for its own measurements. */
Status sample_for_timer(const OwnSamples *samples, double *median);

#endif
