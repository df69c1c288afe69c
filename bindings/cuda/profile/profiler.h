/* Reads the card's counters with CUPTI, to explain a call. */
#ifndef GPUBENCH_CUDA_PROFILER_H
#define GPUBENCH_CUDA_PROFILER_H

#include "bindings/base/profile/profiler.h"

extern const Profiler cuda_profiler;

#endif
