#include "bindings/vulkan/memory.h"

#include "bindings/vulkan/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With several slots, the host fills or empties one while the device copies another. After them
 * comes a table that holds each byte value four times. */
enum { SLOTS = STAGING_SLOTS, SLOT_BYTES = 2 << 20, BYTE_TABLE = SLOTS * SLOT_BYTES, WORD = 4 };

VkBuffer vulkan_buffer(Memory memory) {
    return ((const Allocation *)memory.handle)->buffer;
}

/* Vulkan lists memory types best first, so the first that fits is the one to take. */
static int find_memory_type(Device *vulkan, uint32_t allowed, VkMemoryPropertyFlags flags) {
    for (uint32_t i = 0; i < vulkan->memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (vulkan->memory.memoryTypes[i].propertyFlags & flags) == flags)
            return (int)i;
    return -1;
}

static void destroy(Device *vulkan, Allocation *allocation) {
    vkDestroyBuffer(vulkan->device, allocation->buffer, NULL);
    vkFreeMemory(vulkan->device, allocation->memory, NULL);
    *allocation = (Allocation){0};
}

/* On failure the caller destroys what was made. */
static Status create(Device *vulkan, size_t bytes, VkMemoryPropertyFlags needed,
                     VkMemoryPropertyFlags preferred, Allocation *allocation) {
    char doing[64];
    snprintf(doing, sizeof doing, "allocating %zu bytes", bytes);
    VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = bytes ? bytes : 1,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    TRY(VULKAN_CREATE(Buffer, &buffer, &allocation->buffer, doing));
    VkMemoryRequirements wants;
    vkGetBufferMemoryRequirements(vulkan->device, allocation->buffer, &wants);
    int type = find_memory_type(vulkan, wants.memoryTypeBits, needed | preferred);
    if (type < 0)
        type = find_memory_type(vulkan, wants.memoryTypeBits, needed);
    if (type < 0)
        return status_failed("%s: the device has no suitable kind of memory", doing);
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, wants.size,
                                   (uint32_t)type};
    TRY(vulkan_check_created(vkAllocateMemory(vulkan->device, &memory, NULL, &allocation->memory),
                             &allocation->memory, doing));
    return vulkan_check(
        vkBindBufferMemory(vulkan->device, allocation->buffer, allocation->memory, 0), doing);
}

Status vulkan_check_size(Device *vulkan, size_t bytes) {
    VkDeviceSize limit = vulkan->properties11.maxMemoryAllocationSize;
    if (limit > vulkan_memory_size(vulkan))
        limit = vulkan_memory_size(vulkan);
    if (bytes > limit)
        return status_failed("a buffer of %zu bytes is past the device's limit of %llu", bytes,
                             (unsigned long long)limit);
    return STATUS_OK;
}

Status vulkan_alloc(Device *vulkan, Place place, size_t bytes, Memory *memory) {
    TRY(vulkan_check_size(vulkan, bytes));
    Allocation *allocation = calloc(1, sizeof *allocation);
    if (!allocation)
        return status_no_memory();
    Status status = create(vulkan, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0, allocation);
    if (status == STATUS_OK) {
        *memory = (Memory){place, allocation, 0, bytes};
    } else {
        destroy(vulkan, allocation);
        free(allocation);
    }
    return status;
}

void vulkan_free(Device *vulkan, Memory memory) {
    commands_wait(vulkan);
    destroy(vulkan, memory.handle);
    free(memory.handle);
}

Status vulkan_staging_open(Device *vulkan) {
    Staging *staging = &vulkan->staging;
    const size_t table_bytes = (size_t)256 * WORD;
    TRY(create(vulkan, BYTE_TABLE + table_bytes,
               VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
               VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &staging->allocation));
    void *mapped;
    TRY(vulkan_check(
        vkMapMemory(vulkan->device, staging->allocation.memory, 0, VK_WHOLE_SIZE, 0, &mapped),
        "mapping staging memory"));
    staging->mapped = mapped;
    for (size_t i = 0; i < table_bytes; i++)
        staging->mapped[BYTE_TABLE + i] = (char)(i / WORD);
    return STATUS_OK;
}

void vulkan_staging_close(Device *vulkan) {
    destroy(vulkan, &vulkan->staging.allocation);
}

static size_t chunk_bytes(Memory memory, size_t chunk) {
    size_t left = memory.bytes - chunk * SLOT_BYTES;
    return left < SLOT_BYTES ? left : SLOT_BYTES;
}

/* Starts copying one chunk between device memory and a slot. */
static Status transfer(Device *vulkan, Memory device, size_t chunk, size_t slot, bool upload) {
    Staging *staging = &vulkan->staging;
    VkCommandBuffer commands;
    TRY(commands_begin(vulkan, &commands));
    VkDeviceSize near = slot * SLOT_BYTES, far = device.offset + chunk * SLOT_BYTES;
    VkBufferCopy region = {upload ? near : far, upload ? far : near, chunk_bytes(device, chunk)};
    if (upload) {
        vkCmdCopyBuffer(commands, staging->allocation.buffer, vulkan_buffer(device), 1, &region);
    } else {
        vkCmdCopyBuffer(commands, vulkan_buffer(device), staging->allocation.buffer, 1, &region);
        VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                   VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                             0, 1, &barrier, 0, NULL, 0, NULL);
    }
    staging->last_use[slot] = commands_latest(vulkan);
    return commands_submit(vulkan);
}

static Status upload(Device *vulkan, Memory to, const char *from) {
    Staging *staging = &vulkan->staging;
    for (size_t chunk = 0; chunk * SLOT_BYTES < to.bytes; chunk++) {
        size_t slot = staging->next++ % SLOTS;
        TRY(commands_wait_for(vulkan, staging->last_use[slot]));
        memcpy(staging->mapped + slot * SLOT_BYTES, from + chunk * SLOT_BYTES,
               chunk_bytes(to, chunk));
        TRY(transfer(vulkan, to, chunk, slot, true));
    }
    return STATUS_OK;
}

static Status download(Device *vulkan, char *to, Memory from) {
    size_t chunks = (from.bytes + SLOT_BYTES - 1) / SLOT_BYTES, started = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        for (; started < chunks && started < chunk + SLOTS; started++)
            TRY(transfer(vulkan, from, started, started % SLOTS, false));
        size_t slot = chunk % SLOTS;
        TRY(commands_wait_for(vulkan, vulkan->staging.last_use[slot]));
        memcpy(to + chunk * SLOT_BYTES, vulkan->staging.mapped + slot * SLOT_BYTES,
               chunk_bytes(from, chunk));
    }
    return STATUS_OK;
}

Status vulkan_copy(Device *vulkan, Memory to, Memory from, Queue *queue) {
    (void)queue;
    if (from.place != PLACE_DEVICE)
        return upload(vulkan, to, memory_address(from));
    if (to.place != PLACE_DEVICE)
        return download(vulkan, memory_address(to), from);
    if (to.bytes == 0)
        return STATUS_OK;
    VkCommandBuffer commands;
    TRY(commands_begin(vulkan, &commands));
    VkBufferCopy region = {from.offset, to.offset, to.bytes};
    vkCmdCopyBuffer(commands, vulkan_buffer(from), vulkan_buffer(to), 1, &region);
    return commands_end(vulkan);
}

Status vulkan_memset(Device *vulkan, Memory to, unsigned char byte, Queue *queue) {
    (void)queue;
    VkCommandBuffer commands;
    TRY(commands_begin(vulkan, &commands));
    /* A fill takes whole words. The bytes at either end are copied from the table. */
    size_t head = (WORD - to.offset % WORD) % WORD;
    head = head < to.bytes ? head : to.bytes;
    size_t tail = (to.bytes - head) % WORD, middle = to.bytes - head - tail;
    VkDeviceSize entry = BYTE_TABLE + (size_t)byte * WORD;
    VkBufferCopy ends[] = {{entry, to.offset, head}, {entry, to.offset + head + middle, tail}};
    for (size_t i = 0; i < 2; i++)
        if (ends[i].size)
            vkCmdCopyBuffer(commands, vulkan->staging.allocation.buffer, vulkan_buffer(to), 1,
                            &ends[i]);
    if (middle)
        vkCmdFillBuffer(commands, vulkan_buffer(to), to.offset + head, middle, byte * 0x01010101U);
    return commands_end(vulkan);
}
