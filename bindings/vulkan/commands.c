#include "bindings/vulkan/commands.h"

#include "bindings/base/clock.h"

static Status health(Device *vulkan) {
    return vulkan_check(vulkan->stream.loss, "running on the device") == STATUS_OK ? STATUS_OK
                                                                                   : STATUS_FATAL;
}

Status commands_open(Device *vulkan) {
    Commands *stream = &vulkan->stream;
    const char *doing = "preparing the Vulkan queue";
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = vulkan->queue_family};
    TRY(VULKAN_CREATE(CommandPool, &pool, &stream->pool, doing));
    VkCommandBufferAllocateInfo buffers = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = stream->pool,
                                           .commandBufferCount = COMMAND_RING};
    TRY(vulkan_check(vkAllocateCommandBuffers(vulkan->device, &buffers, stream->ring), doing));
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
    return VULKAN_CREATE(Semaphore, &semaphore, &stream->timeline, doing);
}

void commands_close(Device *vulkan) {
    vkDestroySemaphore(vulkan->device, vulkan->stream.timeline, NULL);
    vkDestroyCommandPool(vulkan->device, vulkan->stream.pool, NULL);
}

static VkCommandBuffer next_buffer(Device *vulkan) {
    return vulkan->stream.ring[(vulkan->stream.submitted + 1) % COMMAND_RING];
}

Status commands_begin(Device *vulkan, VkCommandBuffer *commands) {
    Commands *stream = &vulkan->stream;
    *commands = next_buffer(vulkan);
    TRY(health(vulkan));
    if (!stream->recording) {
        if (stream->submitted >= COMMAND_RING)
            TRY(commands_wait_for(vulkan, stream->submitted + 1 - COMMAND_RING));
        VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        TRY(vulkan_check(vkBeginCommandBuffer(*commands, &info), "recording Vulkan commands"));
        stream->recording = true;
    }
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    const VkAccessFlags reads =
        VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes, reads | writes};
    /* Waiting on all commands keeps an operation behind a timestamp too. */
    vkCmdPipelineBarrier(*commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stages, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
    return STATUS_OK;
}

Status commands_end(Device *vulkan) {
    return vulkan->stream.deferred ? STATUS_OK : commands_submit(vulkan);
}

void commands_defer(Device *vulkan, bool deferred) {
    vulkan->stream.deferred = deferred;
}

Status commands_submit(Device *vulkan) {
    Commands *stream = &vulkan->stream;
    if (!stream->recording)
        return health(vulkan);
    stream->recording = false;
    VkCommandBuffer commands = next_buffer(vulkan);
    Serial serial = stream->submitted + 1;
    VkTimelineSemaphoreSubmitInfo signal = {.sType =
                                                VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .signalSemaphoreValueCount = 1,
                                            .pSignalSemaphoreValues = &serial};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = &signal,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands,
                         .signalSemaphoreCount = 1,
                         .pSignalSemaphores = &stream->timeline};
    if (stream->loss == VK_SUCCESS)
        stream->loss = vkEndCommandBuffer(commands);
    if (stream->loss == VK_SUCCESS)
        stream->loss = vkQueueSubmit(vulkan->queue, 1, &info, VK_NULL_HANDLE);
    stream->submitted = serial;
    return health(vulkan);
}

Serial commands_latest(Device *vulkan) {
    return vulkan->stream.submitted + vulkan->stream.recording;
}

Serial commands_finished(Device *vulkan) {
    return vulkan->stream.finished;
}

/* Polls for a while, as CUDA does, because waking from a sleep would show in a host-clock time. A
 * software device needs the processor for itself. */
static void poll_for(Device *vulkan, Serial serial) {
    double until = clock_now() + (vulkan_is_software(vulkan) ? 0 : 0.05);
    uint64_t reached = 0;
    while (reached < serial && clock_now() < until)
        if (vkGetSemaphoreCounterValue(vulkan->device, vulkan->stream.timeline, &reached) !=
            VK_SUCCESS)
            return;
}

Status commands_wait_for(Device *vulkan, Serial serial) {
    Commands *stream = &vulkan->stream;
    if (serial > stream->submitted)
        TRY(commands_submit(vulkan));
    TRY(health(vulkan));
    if (serial <= stream->finished)
        return STATUS_OK;
    poll_for(vulkan, serial);
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &stream->timeline,
                                .pValues = &serial};
    stream->loss = vkWaitSemaphores(vulkan->device, &info, UINT64_MAX);
    TRY(health(vulkan));
    stream->finished = serial;
    return STATUS_OK;
}

Status commands_wait(Device *vulkan) {
    return commands_wait_for(vulkan, commands_latest(vulkan));
}
