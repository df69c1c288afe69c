/* The `scrub` entry of the CUDA back end; backend.h describes it. */
#ifndef GPUBENCH_CUDA_SCRUB_H
#define GPUBENCH_CUDA_SCRUB_H

#include "bindings/cuda/device/state.h"

Status scrub_device(Device *cuda, const ScrubRange *ranges, size_t count, unsigned salt,
                    Scrubbed *found);
void scrub_close(Device *cuda);

#endif
