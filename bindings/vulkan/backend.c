/* The Vulkan back end's table. */
#include "bindings/vulkan/api.h"

#include "bindings/vulkan/commands.h"
#include "bindings/vulkan/dry.h"
#include "bindings/vulkan/kernel.h"
#include "bindings/vulkan/memory.h"
#include "bindings/vulkan/spirv.h"
#include "bindings/vulkan/sweep.h"
#include "bindings/vulkan/timer.h"

static void close_device(void) {
    if (vulkan.device) {
        commands_wait();
        vulkan_timer_close();
        vulkan_sweep_close();
        vulkan_collect_launches(UINT64_MAX);
        vulkan_staging_close();
        commands_close();
    }
    vulkan_device_close();
}

static Status open_device(int index) {
    TRY(vulkan_device_open(index));
    Status status = commands_open();
    if (status == STATUS_OK)
        status = vulkan_staging_open();
    if (status != STATUS_OK)
        close_device();
    return status;
}

static Status make_dry(const char *arch);

static Backend backend = {
    .name = "vulkan",
    .count = vulkan_device_count,
    .describe = vulkan_device_describe,
    .open = open_device,
    .close = close_device,
    .make_dry = make_dry,

    .alloc = vulkan_alloc,
    .free = vulkan_free,
    .copy = vulkan_copy,
    .memset = vulkan_memset,
    .sweep = vulkan_sweep,

    .compile = spirv_compile,

    .load = vulkan_load,
    .unload = vulkan_unload,
    .kernel = vulkan_kernel,
    .signature = vulkan_signature,

    .prepare = vulkan_prepare,
    .discard = vulkan_discard,
    .enqueue = vulkan_enqueue,
    .wait = commands_wait,

    .timer = &vulkan_timer,
};

static Status make_dry(const char *arch) {
    (void)arch;
    vulkan_dry_install(&backend);
    return STATUS_OK;
}

const Api vulkan_api = {.backend = &backend, .translate = "bindings.vulkan.translate"};
