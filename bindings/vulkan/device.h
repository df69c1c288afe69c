/* Finding Vulkan devices, and the one that this process has open. */
#ifndef GPUBENCH_VULKAN_DEVICE_H
#define GPUBENCH_VULKAN_DEVICE_H

#include "bindings/base/backend.h"

#include <volk.h>

/* What a device can do. A feature that is true here is also enabled. */
typedef struct {
    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceVulkan11Properties properties11;
    VkPhysicalDeviceVulkan12Properties properties12;
    VkPhysicalDeviceMemoryProperties memory;
    struct VulkanFeatures {
        VkPhysicalDeviceFeatures2 core;
        VkPhysicalDeviceVulkan11Features v11;
        VkPhysicalDeviceVulkan12Features v12;
        VkPhysicalDeviceVulkan13Features v13;
        VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
        VkPhysicalDeviceShaderClockFeaturesKHR clock;
        VkPhysicalDeviceCooperativeMatrixFeaturesNV matrix;
    } features;
    uint32_t timestamp_bits;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
} VulkanDevice;

extern VulkanDevice vulkan;

static inline const VkPhysicalDeviceLimits *vulkan_limits(void) {
    return &vulkan.properties.properties.limits;
}

static inline bool vulkan_is_software(const VulkanDevice *device) {
    return device->properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* Turns a result into a status whose message begins with what was being done. */
Status vulkan_check(VkResult result, const char *doing);

/* Calls vkCreate##Type on the open device. Where that fails Vulkan leaves the handle undefined;
 * here it becomes null, so that clean-up may destroy it. */
#define VULKAN_CREATE(Type, info, handle, doing)                                                   \
    vulkan_check_created(vkCreate##Type(vulkan.device, info, NULL, handle), handle, doing)
Status vulkan_check_created(VkResult result, void *handle, const char *doing);

/* The bytes of the largest device-local heap. */
VkDeviceSize vulkan_memory_size(const VulkanDevice *device);

void vulkan_describe_device(const VulkanDevice *device, Facts *facts, Facts *attributes);

Status vulkan_device_count(int *devices);
Status vulkan_device_describe(int index, Facts *facts, Facts *attributes);
Status vulkan_device_open(int index);
void vulkan_device_close(void);

#endif
