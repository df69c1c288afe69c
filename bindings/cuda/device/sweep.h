/* The `sweep` entry of the CUDA back end; backend.h describes it. */
#ifndef GPUBENCH_CUDA_SWEEP_H
#define GPUBENCH_CUDA_SWEEP_H

#include "bindings/cuda/device/state.h"

Status sweep_device(Device *cuda, const SweepRange *ranges, size_t count, unsigned salt,
                    Swept *found);
void sweep_close(Device *cuda);

#endif
