/* Traces samples with CUPTI, and tells them apart in the trace by kernels that mark them. */
#ifndef GPUBENCH_CUDA_TRACER_H
#define GPUBENCH_CUDA_TRACER_H

#include "bindings/base/profile/tracer.h"

/* A thread that outlives a call gets this long to enqueue its work. */
enum { GRACE_MICROS = 2000 };

extern const Tracer cuda_tracer;

#endif
