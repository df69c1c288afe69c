/* The timer of the CUDA back end: two events, behind a wait on a word of host memory. backend.h
 * describes the entries. */
#ifndef GPUBENCH_CUDA_TIMER_H
#define GPUBENCH_CUDA_TIMER_H

#include "bindings/base/backend.h"

extern const Timer cuda_timer;

Status timer_prepare(bool cold);
Status timer_begin(Queue *queue, bool hold);
Status timer_flush(void);
Status timer_start(void);
Status timer_stop(void);
Status timer_submit(void);
Status timer_read(double *seconds);
void timer_release(void);
Status timer_reference(WorkKind kind);
Status timer_reference_cost(WorkKind kind, double *seconds);
void timer_close(void);

#endif
