/* The simulated card's NVML. SIM_NO_NVML hides it, SIM_MIG makes the card a MIG instance, and
 * SIM_ENERGY=none takes away the energy counter, which otherwise steps 50 times a second at 123 W.
 */
#include "bindings/base/clock.h"
#include "runner/core/sensors/nvml.h"
#include "tests/support/sim.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 3, NOT_FOUND = 6 };
enum { POWER_CAP = 0x04 };
enum { OWN_PID = 100, FIRST_DRAWING_PID = 9000 };

/* Their addresses are the handles. */
static char whole, instance;

static int init(void) {
    return getenv("SIM_NO_NVML") != NULL;
}

static int driver_version(char *text, unsigned size) {
    return snprintf(text, size, "1.0") < 0;
}

static void *own_handle(void) {
    return getenv("SIM_MIG") ? &instance : &whole;
}

static int device_by_uuid(const char *uuid, void **device) {
    if (strncmp(uuid, getenv("SIM_MIG") ? "MIG-" : "GPU-", 4) != 0)
        return NOT_FOUND;
    *device = own_handle();
    return 0;
}

static int parent(void *child, void **device) {
    *device = &whole;
    return child == &instance ? 0 : NOT_SUPPORTED;
}

static int answer(void *device, unsigned *place, unsigned value) {
    if (device != &whole)
        return NOT_SUPPORTED;
    *place = value;
    return 0;
}

static int sm_clock(void *device, int which, unsigned *megahertz) {
    unsigned usual = which == NVML_SM_CLOCK ? 2000 : 1;
    return answer(device, megahertz, (unsigned)(usual * sim_clock_share()));
}

/* Above the driver's typical clock, as on a card that boosts. */
static int highest_clock(void *device, int which, unsigned *megahertz) {
    return answer(device, megahertz, which == NVML_SM_CLOCK ? 2500 : 1);
}

static int temperature(void *device, int sensor, unsigned *celsius) {
    return answer(device, celsius, sensor == NVML_GPU_SENSOR ? 40 : 1);
}

static int energy(void *device, unsigned long long *millijoules) {
    *millijoules = (unsigned long long)(clock_now() * 50) * (123000 / 50);
    return device == &whole && !getenv("SIM_ENERGY") ? 0 : NOT_SUPPORTED;
}

static int throttle_reasons(void *device, unsigned long long *reasons) {
    if (device != &whole)
        return NOT_SUPPORTED;
    *reasons = (unsigned long long)sim.throttle | (sim_clock_share() < 1 ? POWER_CAP : 0);
    return 0;
}

/* This process is in both lists. */
static int list(void *device, unsigned *count, NvmlProcess *processes, unsigned first,
                unsigned others) {
    unsigned room = *count;
    if (device != own_handle())
        return NOT_SUPPORTED;
    *count = 1 + others;
    if (*count > room)
        return NVML_LACKS_ROOM;
    for (unsigned i = 0; i < *count; i++)
        processes[i] = (NvmlProcess){.pid = i == 0 ? OWN_PID : first + i};
    return 0;
}

/* Each reading begins by listing the compute processes. */
static atomic_uint readings_begun;

void sim_await_sensors(void) {
    for (unsigned before = readings_begun; !getenv("SIM_NO_NVML") && readings_begun < before + 2;)
        usleep(1000);
}

static int compute_processes(void *device, unsigned *count, NvmlProcess *processes) {
    readings_begun++;
    return list(device, count, processes, OWN_PID, (unsigned)sim.others);
}

static int graphics_processes(void *device, unsigned *count, NvmlProcess *processes) {
    return list(device, count, processes, FIRST_DRAWING_PID, (unsigned)sim.drawing);
}

void sim_install_nvml(void) {
    nvml = (Nvml){
        .init = init,
        .driver_version = driver_version,
        .device_by_uuid = device_by_uuid,
        .parent = parent,
        .clock = sm_clock,
        .highest_clock = highest_clock,
        .energy = energy,
        .temperature = temperature,
        .throttle_reasons = throttle_reasons,
        .compute_processes = compute_processes,
        .graphics_processes = graphics_processes,
    };
}
