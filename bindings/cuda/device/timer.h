/* The timer of the CUDA back end: two events, behind a wait on a word of host memory. */
#ifndef GPUBENCH_CUDA_TIMER_H
#define GPUBENCH_CUDA_TIMER_H

#include "bindings/cuda/device/state.h"

extern const Timer cuda_timer;

void timer_close(Device *cuda);

#endif
