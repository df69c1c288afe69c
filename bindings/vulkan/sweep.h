/* The `sweep` entry of the Vulkan back end; backend.h describes it. */
#ifndef GPUBENCH_VULKAN_SWEEP_H
#define GPUBENCH_VULKAN_SWEEP_H

#include "bindings/base/backend.h"

Status vulkan_sweep(Device *vulkan, const SweepRange *ranges, size_t count, unsigned salt,
                    Swept *found);
void vulkan_sweep_close(Device *vulkan);

#endif
