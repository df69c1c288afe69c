#include "bindings/vulkan/device.h"

#include "bindings/base/uuid.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 64, MAX_FAMILIES = 16, MAX_EXTENSIONS = 8 };

/* One for each process, as volk's functions are, and never destroyed: see vulkan_device_close. */
static struct {
    VkInstance instance;
    VkPhysicalDevice usable[MAX_DEVICES];
    int usable_count;
} loader;

Status vulkan_check(VkResult result, const char *doing) {
    switch (result) {
    case VK_SUCCESS: return STATUS_OK;
    case VK_ERROR_DEVICE_LOST:
        return status_fatal("%s: the Vulkan device was lost (VK_ERROR_DEVICE_LOST), as happens "
                            "when a shader reaches outside a buffer or runs too long",
                            doing);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return status_failed("%s: out of device memory", doing);
    case VK_ERROR_OUT_OF_HOST_MEMORY: return status_failed("%s: out of host memory", doing);
    case VK_ERROR_TOO_MANY_OBJECTS: return status_failed("%s: too many Vulkan objects", doing);
    case VK_ERROR_INITIALIZATION_FAILED:
        return status_failed("%s: the driver failed (VK_ERROR_INITIALIZATION_FAILED)", doing);
    default: return status_failed("%s: the driver failed with VkResult %d", doing, result);
    }
}

Status vulkan_check_created(VkResult result, void *handle, const char *doing) {
    if (result != VK_SUCCESS)
        memset(handle, 0, sizeof(uint64_t));
    return vulkan_check(result, doing);
}

/* Finds a queue family that computes: with timestamps if possible, and then without graphics, since
 * NVIDIA's graphics queue runs a grid of many short groups about 9% slower. */
static bool find_queue_family(VkPhysicalDevice physical, Device *device) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    int best = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFlags flags = families[i].queueFlags;
        int merit = 1 + 2 * (families[i].timestampValidBits > 0) + !(flags & VK_QUEUE_GRAPHICS_BIT);
        if ((flags & VK_QUEUE_COMPUTE_BIT) && merit > best) {
            best = merit;
            device->queue_family = i;
            device->timestamp_bits = families[i].timestampValidBits;
        }
    }
    return best > 0;
}

/* False for a device that is too old or cannot compute. */
static bool read_properties(VkPhysicalDevice physical, Device *device) {
    *device = (Device){
        .properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &device->properties11, {0}},
        .properties11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                         .pNext = &device->properties12},
        .properties12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES},
    };
    vkGetPhysicalDeviceProperties(physical, &device->properties.properties);
    if (device->properties.properties.apiVersion < VK_API_VERSION_1_2)
        return false;
    vkGetPhysicalDeviceProperties2(physical, &device->properties);
    vkGetPhysicalDeviceMemoryProperties(physical, &device->memory);
    return find_queue_family(physical, device);
}

static Status create_instance(void) {
    if (volkInitialize() != VK_SUCCESS)
        return status_unavailable("the Vulkan loader (libvulkan.so.1) is not installed");
    if (volkGetInstanceVersion() < VK_API_VERSION_1_2)
        return status_unavailable("the Vulkan loader is older than version 1.2");
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "gpubench",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkInstance created;
    VkResult result = vkCreateInstance(&info, NULL, &created);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return status_unavailable("no Vulkan driver is installed");
    if (vulkan_check(result, "starting Vulkan") != STATUS_OK)
        return STATUS_UNAVAILABLE;
    loader.instance = created;
    volkLoadInstanceOnly(loader.instance);
    return STATUS_OK;
}

/* Lists discrete GPUs first, then other hardware, then software. */
static void find_devices(void) {
    VkPhysicalDevice all[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (vkEnumeratePhysicalDevices(loader.instance, &count, all) < VK_SUCCESS)
        return;
    for (int rank = 0; rank < 3; rank++)
        for (uint32_t i = 0; i < count; i++) {
            Device device;
            if (!read_properties(all[i], &device))
                continue;
            bool discrete =
                device.properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
            if (rank == (discrete ? 0 : vulkan_is_software(&device) ? 2 : 1))
                loader.usable[loader.usable_count++] = all[i];
        }
}

Status vulkan_device_count(int *devices) {
    *devices = 0;
    if (!loader.instance) {
        TRY(create_instance());
        find_devices();
    }
    *devices = loader.usable_count;
    return loader.usable_count ? STATUS_OK
                               : status_unavailable("no device supports Vulkan 1.2 compute");
}

static bool has_extension(VkPhysicalDevice physical, const char *name) {
    uint32_t count = 0;
    vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *all = calloc(count + 1, sizeof *all);
    bool found = false;
    if (all && vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all) == VK_SUCCESS)
        for (uint32_t i = 0; i < count; i++)
            found = found || strcmp(all[i].extensionName, name) == 0;
    free(all);
    return found;
}

/* Reads the features that shaders can use, and lists the extensions that they come with. */
static uint32_t read_features(VkPhysicalDevice physical, Device *device,
                              const char *extensions[MAX_EXTENSIONS]) {
    struct VulkanFeatures *features = &device->features;
    bool is_13 = device->properties.properties.apiVersion >= VK_API_VERSION_1_3;
    const struct {
        const char *extension;
        void *features;
        VkStructureType type;
    } parts[] = {
        {NULL, &features->v11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES},
        {NULL, &features->v12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES},
        {NULL, is_13 ? &features->v13 : NULL,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES},
        {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, &features->atomic_float,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT},
        {VK_KHR_SHADER_CLOCK_EXTENSION_NAME, &features->clock,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR},
        {VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME, &features->matrix,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV},
        /* With this one, timestamps compare even where a blocking call splits a submission. */
        {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, NULL, 0},
    };
    uint32_t count = 0;
    features->core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (parts[i].extension && !has_extension(physical, parts[i].extension))
            continue;
        if (parts[i].extension)
            extensions[count++] = parts[i].extension;
        if (parts[i].features) {
            VkBaseOutStructure link = {parts[i].type, features->core.pNext};
            features->core.pNext = memcpy(parts[i].features, &link, sizeof link);
        }
    }
    vkGetPhysicalDeviceFeatures2(physical, &features->core);
    /* These would slow every shader or allocation down. */
    features->core.features.robustBufferAccess = VK_FALSE;
    features->v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
    features->v13.robustImageAccess = VK_FALSE;
    features->matrix.cooperativeMatrixRobustBufferAccess = VK_FALSE;
    return count;
}

static Status read_device(int index, Device *device) {
    int count;
    TRY(vulkan_device_count(&count));
    if (index < 0 || index >= count || !read_properties(loader.usable[index], device))
        return status_unavailable("there is no Vulkan device %d", index);
    return STATUS_OK;
}

VkDeviceSize vulkan_memory_size(const Device *device) {
    VkDeviceSize largest = 0;
    for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++) {
        const VkMemoryHeap *heap = &device->memory.memoryHeaps[i];
        if ((heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) && heap->size > largest)
            largest = heap->size;
    }
    return largest;
}

void vulkan_describe_device(const Device *device, Facts *facts, Facts *attributes) {
    const VkPhysicalDeviceProperties *core = &device->properties.properties;
    const VkPhysicalDeviceLimits *limits = &core->limits;
    char uuid[UUID_TEXT];
    uuid_format(device->properties11.deviceUUID, uuid);
    facts_text(facts, "name", "%s", core->deviceName);
    facts_text(facts, "uuid", "%s", uuid);
    facts_integer(facts, "memory", (long long)vulkan_memory_size(device));
    facts_text(facts, "driver", "%s %s", device->properties12.driverName,
               device->properties12.driverInfo);
    facts_flag(facts, "software", vulkan_is_software(device));
    if (!attributes)
        return;
    const struct {
        const char *name;
        VkDeviceSize value;
    } numbers[] = {
        {"subgroup_size", device->properties11.subgroupSize},
        {"max_threads", limits->maxComputeWorkGroupInvocations},
        {"max_groups_x", limits->maxComputeWorkGroupCount[0]},
        {"max_groups_y", limits->maxComputeWorkGroupCount[1]},
        {"max_groups_z", limits->maxComputeWorkGroupCount[2]},
        {"max_shared_bytes", limits->maxComputeSharedMemorySize},
        {"max_storage_bytes", limits->maxStorageBufferRange},
        {"max_uniform_bytes", limits->maxUniformBufferRange},
        {"max_push_constant_bytes", limits->maxPushConstantsSize},
        {"storage_alignment", limits->minStorageBufferOffsetAlignment},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        facts_integer(attributes, numbers[i].name, (long long)numbers[i].value);
    facts_flag(attributes, "f16", device->features.v12.shaderFloat16);
    facts_flag(attributes, "f64", device->features.core.features.shaderFloat64);
}

Status vulkan_device_describe(Device *vulkan, int index, Facts *facts, Facts *attributes) {
    (void)vulkan;
    Device device;
    const char *extensions[MAX_EXTENSIONS];
    TRY(read_device(index, &device));
    read_features(loader.usable[index], &device, extensions);
    vulkan_describe_device(&device, facts, attributes);
    return STATUS_OK;
}

Status vulkan_device_open(Device *vulkan, int index) {
    TRY(read_device(index, vulkan));
    const char *extensions[MAX_EXTENSIONS];
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = vulkan->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &vulkan->features.core,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = read_features(loader.usable[index], vulkan, extensions),
        .ppEnabledExtensionNames = extensions,
    };
    VkDevice device;
    TRY(vulkan_check(vkCreateDevice(loader.usable[index], &info, NULL, &device),
                     "opening the Vulkan device"));
    vulkan->device = device;
    volkLoadDevice(device);
    vkGetDeviceQueue(device, vulkan->queue_family, 0, &vulkan->queue);
    return STATUS_OK;
}

/* The instance stays: destroying it unloads the drivers, and a leak checker then loses track of
 * what they still hold. */
void vulkan_device_close(Device *vulkan) {
    if (vulkan->device)
        vkDestroyDevice(vulkan->device, NULL);
    *vulkan = (Device){0};
}
