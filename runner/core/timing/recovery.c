#include "runner/core/timing/recovery.h"

#include <math.h>

#define IDLE_SECONDS 50e-6
#define SLOWER 1.03

static Status enqueue(void *context, size_t calls, double *seconds) {
    (void)calls, (void)seconds;
    const Sample *sample = context;
    return sample->timer->idle(sample->device, IDLE_SECONDS);
}

/* Gives 0 where the gate did not hold. */
static Status time_idling(Sample sample, double *seconds) {
    const Work work = {.run = enqueue, .context = &sample};
    Reading reading;
    sample.work = &work;
    sample.flush = FLUSH_NONE;
    TRY(sample_take(&sample, &reading));
    *seconds = reading.gate == GATE_AS_ASKED ? reading.seconds : 0;
    return STATUS_OK;
}

/* Each reading becomes the usual one, so a clock that stays lower costs one rest and no more. */
Status recovery_await(Sample like, double tick, double *usual) {
    if (!like.timer->idle)
        return STATUS_OK;
    double limit = *usual > 0 ? SLOWER * *usual + tick : INFINITY;
    /* One slow reading may have been disturbed. */
    for (int i = 0; i < 2; i++) {
        TRY(time_idling(like, usual));
        if (*usual <= limit)
            return STATUS_OK;
    }
    like.host->sleep(like.host->context, RECOVERY_SECONDS);
    return time_idling(like, usual);
}
