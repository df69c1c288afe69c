#include "bindings/vulkan/dry.h"

#include "bindings/vulkan/interface.h"
#include "bindings/vulkan/memory.h"

#include <stdlib.h>

static const VkPhysicalDeviceProperties properties = {
    .apiVersion = VK_API_VERSION_1_3,
    .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
    .deviceName = "dry device",
    .limits = {.maxUniformBufferRange = 65536,
               .maxStorageBufferRange = UINT32_MAX,
               .maxPushConstantsSize = 256,
               .maxBoundDescriptorSets = 32,
               .maxPerStageDescriptorUniformBuffers = 1 << 20,
               .maxPerStageDescriptorStorageBuffers = 1 << 20,
               .maxComputeSharedMemorySize = 48 << 10,
               .maxComputeWorkGroupCount = {INT32_MAX, 65535, 65535},
               .maxComputeWorkGroupInvocations = 1024,
               .maxComputeWorkGroupSize = {1024, 1024, 64},
               .minUniformBufferOffsetAlignment = 64,
               .minStorageBufferOffsetAlignment = 16},
};

static Status count(int *devices) {
    *devices = 1;
    return STATUS_OK;
}

static Status describe(Device *vulkan, int index, Facts *facts, Facts *attributes) {
    (void)index;
    vulkan_describe_device(vulkan, facts, attributes);
    return STATUS_OK;
}

static Status open_device(Device *vulkan, int index) {
    (void)vulkan, (void)index;
    return STATUS_OK;
}

static void close_device(Device *vulkan) {
    (void)vulkan;
}

/* A byte each, so that every buffer has a handle of its own. */
static Status alloc(Device *vulkan, Place place, size_t bytes, Memory *memory) {
    TRY(vulkan_check_size(vulkan, bytes));
    *memory = (Memory){place, malloc(1), 0, bytes};
    return memory->handle ? STATUS_OK : status_no_memory();
}

static void free_memory(Device *vulkan, Memory memory) {
    (void)vulkan;
    free(memory.handle);
}

static Status copy(Device *vulkan, Memory to, Memory from, Queue *queue) {
    (void)vulkan, (void)to, (void)from, (void)queue;
    return STATUS_OK;
}

static Status set_bytes(Device *vulkan, Memory to, unsigned char byte, Queue *queue) {
    (void)vulkan, (void)to, (void)byte, (void)queue;
    return STATUS_OK;
}

static Status fill(Device *vulkan, Memory to, const Pattern *pattern, Queue *queue) {
    (void)vulkan, (void)to, (void)pattern, (void)queue;
    return STATUS_OK;
}

static Status assign(Device *vulkan, const ElementWalk *to, const ElementWalk *from, Bits elements,
                     Queue *queue) {
    (void)vulkan, (void)to, (void)from, (void)elements, (void)queue;
    return STATUS_OK;
}

static Status scrub(Device *vulkan, const ScrubRange *ranges, size_t ranges_given, unsigned salt,
                    Scrubbed *found) {
    (void)vulkan, (void)ranges, (void)salt;
    memset(found, 0, ranges_given * sizeof *found);
    return STATUS_OK;
}

static Status load(Device *vulkan, const Source *source, Compiled *compiled, Module **module) {
    Interface *interface = calloc(1, sizeof *interface);
    if (!interface)
        return status_no_memory();
    Status status = interface_read(vulkan, source, spirv_of(compiled), interface);
    if (status == STATUS_OK)
        *module = (Module *)interface;
    else
        free(interface);
    return status;
}

static void unload(Device *vulkan, Module *module) {
    (void)vulkan;
    free(module);
}

static Status prepare(Device *vulkan, Kernel *kernel, const LaunchShape *shape, Launch **launch) {
    *launch = NULL;
    return interface_check_launch(vulkan, (const Interface *)kernel, shape);
}

static void discard(Device *vulkan, Launch *launch) {
    (void)vulkan, (void)launch;
}

static Status enqueue(Device *vulkan, Launch *launch, Queue *queue) {
    (void)vulkan, (void)launch, (void)queue;
    return STATUS_OK;
}

void vulkan_dry_install(Backend *backend) {
    Device *vulkan = backend->state;
    const VkDeviceSize memory = (VkDeviceSize)80 << 30;
    *vulkan = (Device){
        .properties.properties = properties,
        .properties11 = {.subgroupSize = 32,
                         .subgroupSupportedOperations = UINT32_MAX,
                         .maxMemoryAllocationSize = memory},
        .memory = {.memoryHeapCount = 1,
                   .memoryHeaps = {{memory, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}},
    };
    memset(&vulkan->features, true, sizeof vulkan->features); /* it has every feature */
    backend->count = count;
    backend->describe = describe;
    backend->open = open_device;
    backend->close = close_device;
    backend->alloc = alloc;
    backend->free = free_memory;
    backend->copy = copy;
    backend->memset = set_bytes;
    backend->fill = fill;
    backend->assign = assign;
    backend->scrub = scrub;
    backend->load = load;
    backend->unload = unload;
    backend->prepare = prepare;
    backend->discard = discard;
    backend->enqueue = enqueue;
}
