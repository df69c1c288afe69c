/* Device-local buffers, and copies to and from them through a ring of staging memory. */
#ifndef GPUBENCH_VULKAN_MEMORY_H
#define GPUBENCH_VULKAN_MEMORY_H

#include "bindings/vulkan/device.h"

VkBuffer vulkan_buffer(Memory memory);

/* Refuses a size that the device could never give. */
Status vulkan_check_size(Device *vulkan, size_t bytes);

Status vulkan_alloc(Device *vulkan, Place place, size_t bytes, Memory *memory);
void vulkan_free(Device *vulkan, Memory memory);
Status vulkan_copy(Device *vulkan, Memory to, Memory from, Queue *queue);
Status vulkan_memset(Device *vulkan, Memory to, unsigned char byte, Queue *queue);

Status vulkan_staging_open(Device *vulkan);
void vulkan_staging_close(Device *vulkan);

#endif
