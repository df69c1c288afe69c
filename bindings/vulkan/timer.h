/* The device clock: timestamps around the work. The gate is one deferred submission. */
#ifndef GPUBENCH_VULKAN_TIMER_H
#define GPUBENCH_VULKAN_TIMER_H

#include "bindings/base/backend.h"

extern const Timer vulkan_timer;

void vulkan_timer_close(Device *vulkan);

#endif
