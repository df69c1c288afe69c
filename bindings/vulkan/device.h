/* Finding Vulkan devices, and the one that this process has open. */
#ifndef GPUBENCH_VULKAN_DEVICE_H
#define GPUBENCH_VULKAN_DEVICE_H

#include "bindings/vulkan/state.h"

static inline const VkPhysicalDeviceLimits *vulkan_limits(Device *vulkan) {
    return &vulkan->properties.properties.limits;
}

static inline bool vulkan_is_software(const Device *device) {
    return device->properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* Turns a result into a status whose message begins with what was being done. */
Status vulkan_check(VkResult result, const char *doing);

/* Calls vkCreate##Type on the open device. Where that fails Vulkan leaves the handle undefined;
 * here it becomes null, so that clean-up may destroy it. */
#define VULKAN_CREATE(Type, info, handle, doing)                                                   \
    vulkan_check_created(vkCreate##Type(vulkan->device, info, NULL, handle), handle, doing)
Status vulkan_check_created(VkResult result, void *handle, const char *doing);

/* The bytes of the largest device-local heap. */
VkDeviceSize vulkan_memory_size(const Device *device);

void vulkan_describe_device(const Device *device, Facts *facts, Facts *attributes);

Status vulkan_device_count(int *devices);
Status vulkan_device_describe(Device *vulkan, int index, Facts *facts, Facts *attributes);
Status vulkan_device_open(Device *vulkan, int index);
void vulkan_device_close(Device *vulkan);

#endif
