/* The launch entries of the CUDA back end; backend.h describes them. */
#ifndef GPUBENCH_CUDA_LAUNCH_H
#define GPUBENCH_CUDA_LAUNCH_H

#include "bindings/base/backend.h"

Status launch_prepare(Kernel *kernel, const LaunchShape *shape, Launch **launch);
void launch_discard(Launch *launch);
Status launch_enqueue(Launch *launch, Queue *queue);

#endif
