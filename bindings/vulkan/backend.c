/* The Vulkan back end's table. */
#include "bindings/vulkan/api.h"

#include "bindings/vulkan/commands.h"
#include "bindings/vulkan/dry.h"
#include "bindings/vulkan/kernel.h"
#include "bindings/vulkan/memory.h"
#include "bindings/vulkan/scrub.h"
#include "bindings/vulkan/spirv.h"
#include "bindings/vulkan/timer.h"

static void close_device(Device *vulkan) {
    if (vulkan->device) {
        commands_wait(vulkan);
        vulkan_timer_close(vulkan);
        vulkan_scrub_close(vulkan);
        vulkan_collect_launches(vulkan, UINT64_MAX);
        vulkan_staging_close(vulkan);
        commands_close(vulkan);
    }
    vulkan_device_close(vulkan);
}

static Status open_device(Device *vulkan, int index) {
    TRY(vulkan_device_open(vulkan, index));
    Status status = commands_open(vulkan);
    if (status == STATUS_OK)
        status = vulkan_staging_open(vulkan);
    if (status != STATUS_OK)
        close_device(vulkan);
    return status;
}

static Status make_dry(Device *vulkan, const char *arch);

static Device device;

/* A dry run replaces most of its entries. */
static Backend backend = {
    .name = "vulkan",
    .state = &device,
    .count = vulkan_device_count,
    .describe = vulkan_device_describe,
    .open = open_device,
    .close = close_device,
    .make_dry = make_dry,

    .alloc = vulkan_alloc,
    .free = vulkan_free,
    .copy = vulkan_copy,
    .memset = vulkan_memset,
    .scrub = vulkan_scrub,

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

static Status make_dry(Device *vulkan, const char *arch) {
    (void)vulkan, (void)arch;
    vulkan_dry_install(&backend);
    return STATUS_OK;
}

const Api vulkan_api = {.backend = &backend, .translate = "bindings.vulkan.translate"};
