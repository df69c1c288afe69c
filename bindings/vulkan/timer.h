/* The device clock: timestamps around the work. The gate is one deferred submission. */
#ifndef GPUBENCH_VULKAN_TIMER_H
#define GPUBENCH_VULKAN_TIMER_H

#include "bindings/base/backend.h"

extern const Timer vulkan_timer;

Status vulkan_timer_prepare(bool cold);
Status vulkan_timer_begin(Queue *queue, bool hold);
Status vulkan_timer_flush(void);
Status vulkan_timer_start(void);
Status vulkan_timer_stop(void);
Status vulkan_timer_submit(void);
Status vulkan_timer_read(double *seconds);
Status vulkan_timer_reference(WorkKind kind);
Status vulkan_timer_reference_cost(WorkKind kind, double *seconds);
void vulkan_timer_close(void);

#endif
