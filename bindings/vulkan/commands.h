/* Vulkan's queue made to act like a stream: operations run in order, each after the one before has
 * finished. They are submitted at once or, while deferred, together. */
#ifndef GPUBENCH_VULKAN_COMMANDS_H
#define GPUBENCH_VULKAN_COMMANDS_H

#include "bindings/vulkan/device.h"

Status commands_open(Device *vulkan);
void commands_close(Device *vulkan);

/* Gives the command buffer for one more operation, behind a barrier. */
Status commands_begin(Device *vulkan, VkCommandBuffer *commands);

/* Ends that operation, and submits it unless submissions are deferred. */
Status commands_end(Device *vulkan);

void commands_defer(Device *vulkan, bool deferred);

/* Submits what has been recorded, deferred or not. */
Status commands_submit(Device *vulkan);

/* The submission that holds the latest operation. */
Serial commands_latest(Device *vulkan);

/* The latest submission that is known to have finished. */
Serial commands_finished(Device *vulkan);

Status commands_wait_for(Device *vulkan, Serial serial);
Status commands_wait(Device *vulkan);

#endif
