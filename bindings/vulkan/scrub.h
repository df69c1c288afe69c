/* The `scrub` entry of the Vulkan back end; backend.h describes it. */
#ifndef GPUBENCH_VULKAN_SCRUB_H
#define GPUBENCH_VULKAN_SCRUB_H

#include "bindings/base/backend.h"

Status vulkan_scrub(Device *vulkan, const ScrubRange *ranges, size_t count, unsigned salt,
                    Scrubbed *found);
void vulkan_scrub_close(Device *vulkan);

#endif
