/* The APIs of this build. */
#include "bindings/cuda/lua/api.h"
#include "bindings/vulkan/api.h"

#ifndef GPUBENCH_VULKAN
/* Scripts still load, and their Vulkan cases are skipped. */
static Status absent(int *devices) {
    *devices = 0;
    return status_unavailable("this gpubench was built without Vulkan");
}

const Api vulkan_api = {.backend = &(const Backend){.name = "vulkan", .count = absent}};
#endif

const Api *const apis[] = {&cuda_api, &vulkan_api, NULL};
