/* Device-local buffers, and copies to and from them through a ring of staging memory. */
#ifndef GPUBENCH_VULKAN_MEMORY_H
#define GPUBENCH_VULKAN_MEMORY_H

#include "bindings/vulkan/device.h"

VkBuffer vulkan_buffer(Memory memory);

/* Refuses a size that the device could never give. */
Status vulkan_check_size(size_t bytes);

Status vulkan_alloc(Place place, size_t bytes, Memory *memory);
void vulkan_free(Memory memory);
Status vulkan_copy(Memory to, Memory from, Queue *queue);
Status vulkan_memset(Memory to, unsigned char byte, Queue *queue);

Status vulkan_staging_open(void);
void vulkan_staging_close(void);

#endif
