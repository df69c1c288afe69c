/* Vulkan's queue made to act like a stream: operations run in order, each after the one before has
 * finished. They are submitted at once or, while deferred, together. */
#ifndef GPUBENCH_VULKAN_COMMANDS_H
#define GPUBENCH_VULKAN_COMMANDS_H

#include "bindings/vulkan/device.h"

/* Submissions are numbered from 1. */
typedef uint64_t Serial;

Status commands_open(void);
void commands_close(void);

/* Gives the command buffer for one more operation, behind a barrier. */
Status commands_begin(VkCommandBuffer *commands);

/* Ends that operation, and submits it unless submissions are deferred. */
Status commands_end(void);

void commands_defer(bool deferred);

/* Submits what has been recorded, deferred or not. */
Status commands_submit(void);

/* The submission that holds the latest operation. */
Serial commands_latest(void);

/* The latest submission that is known to have finished. */
Serial commands_finished(void);

Status commands_wait_for(Serial serial);
Status commands_wait(void);

#endif
