/* Reads the card's counters over the passes of a call. profiler.h gives the order. */
#ifndef GPUBENCH_CUDA_COUNTERS_H
#define GPUBENCH_CUDA_COUNTERS_H

#include "bindings/base/profile/profiler.h"

Status counters_begin(Device *cuda, const CountRequest *request);
Timer counters_timer(void);
bool counters_are_done(void);
Status counters_end(double *values);

/* Lets other processes count. Call it before the context goes, at the latest. */
void counters_close(void);

#endif
