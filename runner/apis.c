/* What the bindings leave to the program that links them: its APIs, and its sensors. */
#include "bindings/base/sensors.h"
#include "bindings/cuda/lua/api.h"
#include "bindings/vulkan/api.h"
#include "runner/core/sensors/nvml.h"
#include "runner/core/sensors/telemetry.h"

#ifndef GPUBENCH_VULKAN
/* Scripts still load, and their Vulkan cases are skipped. */
static Status absent(int *devices) {
    *devices = 0;
    return status_unavailable("this gpubench was built without Vulkan");
}

const Api vulkan_api = {.backend = &(const Backend){.name = "vulkan", .count = absent}};
#endif

const Api *const apis[] = {&cuda_api, &vulkan_api, NULL};

const Sensors sensors = {
    .start = telemetry_start,
    .stop = telemetry_stop,
    .driver_release = nvml_driver_release,
    .highest_megahertz = nvml_highest_megahertz,
    .survey = telemetry_survey,
};
