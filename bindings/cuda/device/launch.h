/* The launch entries of the CUDA back end; backend.h describes them. */
#ifndef GPUBENCH_CUDA_LAUNCH_H
#define GPUBENCH_CUDA_LAUNCH_H

#include "bindings/cuda/device/state.h"

Status launch_prepare(Device *cuda, Kernel *kernel, const LaunchShape *shape, Launch **launch);
void launch_discard(Device *cuda, Launch *launch);
Status launch_enqueue(Device *cuda, Launch *launch, Queue *queue);

#endif
