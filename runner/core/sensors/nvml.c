#include "runner/core/sensors/nvml.h"

#include "bindings/system/dry_run.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { MOST_PROCESSES = 64 };

Nvml nvml;

/* What came of loading the library, which a process does once. */
static struct {
    pthread_once_t once;
    bool is_usable;
    char release[96];
} library = {.once = PTHREAD_ONCE_INIT};

static bool find_functions(void) {
    void *handle = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    const struct {
        const char *name;
        void *slot;
    } symbols[] = {
        {"nvmlInit_v2", &nvml.init},
        {"nvmlSystemGetDriverVersion", &nvml.driver_version},
        {"nvmlDeviceGetHandleByUUID", &nvml.device_by_uuid},
        {"nvmlDeviceGetDeviceHandleFromMigDeviceHandle", &nvml.parent},
        {"nvmlDeviceGetClockInfo", &nvml.clock},
        {"nvmlDeviceGetMaxClockInfo", &nvml.highest_clock},
        {"nvmlDeviceGetTotalEnergyConsumption", &nvml.energy},
        {"nvmlDeviceGetTemperature", &nvml.temperature},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", &nvml.throttle_reasons},
        /* Releases of driver 535 give _v3 a longer record, or lack it. _v2 has never changed. */
        {"nvmlDeviceGetComputeRunningProcesses_v2", &nvml.compute_processes},
        {"nvmlDeviceGetGraphicsRunningProcesses_v2", &nvml.graphics_processes},
    };
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        if (!handle || !(*(void **)symbols[i].slot = dlsym(handle, symbols[i].name)))
            return false;
    }
    return true;
}

static void load_once(void) {
    char version[80];
    library.is_usable = !is_dry_run() && (nvml.init || find_functions()) && nvml.init() == 0;
    if (library.is_usable && nvml.driver_version(version, sizeof version) == 0)
        snprintf(library.release, sizeof library.release, "%s, ", version);
}

bool nvml_load(void) {
    pthread_once(&library.once, load_once);
    return library.is_usable;
}

const char *nvml_driver_release(void) {
    nvml_load();
    return library.release;
}

static bool find_as(const char *kind, const char *uuid, void **device) {
    char name[96];
    snprintf(name, sizeof name, "%s-%s", kind, uuid);
    return nvml.device_by_uuid(name, device) == 0;
}

bool nvml_find(const char *uuid, NvmlCard *card) {
    if (!nvml_load())
        return false;
    if (find_as("GPU", uuid, &card->whole)) {
        card->instance = card->whole;
        return true;
    }
    return find_as("MIG", uuid, &card->instance) && nvml.parent(card->instance, &card->whole) == 0;
}

unsigned nvml_highest_megahertz(const char *uuid) {
    NvmlCard card;
    unsigned megahertz = 0;
    bool is_known =
        nvml_find(uuid, &card) && nvml.highest_clock(card.whole, NVML_SM_CLOCK, &megahertz) == 0;
    return is_known ? megahertz : 0;
}

typedef struct {
    NvmlProcess items[MOST_PROCESSES];
    unsigned count;
    unsigned listed; /* how many of `items` are filled: 0 if they did not all fit */
} Processes;

static Processes list_processes(NvmlListProcesses *list, void *device) {
    Processes processes = {.count = MOST_PROCESSES};
    int result = list(device, &processes.count, processes.items);
    if (result == 0)
        processes.listed = processes.count;
    else if (result != NVML_LACKS_ROOM)
        processes.count = 0;
    return processes;
}

static bool is_listed(const Processes *processes, unsigned pid) {
    for (unsigned i = 0; i < processes->listed; i++) {
        if (processes->items[i].pid == pid)
            return true;
    }
    return false;
}

/* Counts all processes and subtracts one, because in a container NVML lists this process under a
 * pid that the process cannot see. A process with both kinds of context, as Vulkan makes, is in
 * both lists. */
static unsigned count_others(void *device) {
    Processes compute = list_processes(nvml.compute_processes, device);
    Processes graphics = list_processes(nvml.graphics_processes, device);
    unsigned count = compute.count + graphics.count;
    for (unsigned i = 0; i < graphics.listed; i++)
        count -= is_listed(&compute, graphics.items[i].pid);
    return count > 0 ? count - 1 : 0;
}

NvmlReading nvml_read(NvmlCard card) {
    NvmlReading reading = {.others = count_others(card.instance)};
    nvml.clock(card.whole, NVML_SM_CLOCK, &reading.megahertz);
    nvml.temperature(card.whole, NVML_GPU_SENSOR, &reading.celsius);
    nvml.throttle_reasons(card.whole, &reading.reasons);
    return reading;
}
