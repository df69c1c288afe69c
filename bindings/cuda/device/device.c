#include "bindings/cuda/device/device.h"

#include "bindings/base/sensors.h"
#include "bindings/cuda/compile/nvrtc/library.h"
#include "bindings/cuda/device/architecture.h"
#include "bindings/cuda/device/names.h"
#include "bindings/system/dry_run.h"

#include <stdio.h>

Status device_count(int *devices) {
    TRY(cuda_driver_start());
    return CU(DeviceGetCount, devices);
}

/* In a dry run an unknown architecture may be a typing mistake. It is not used to choose the
 * toolkit, so that compiling fails and the case is not skipped. */
void device_choose_toolkit(int cc) {
    toolkit_set_card(is_dry_run() && !architecture_find(cc) ? 0 : cc);
}

Status device_read_limits(int index, CudaCard *card) {
    int count = 0, major = 0, minor = 0;
    TRY(device_count(&count));
    if (index >= count)
        return status_unavailable("there is no CUDA device %d; the driver sees %d", index, count);
    TRY(CU(DeviceGet, &card->handle, index));
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &card->sm_count},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &card->threads_per_sm},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &card->l2_bytes},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &card->shared_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &card->most_block[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &card->most_block[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &card->most_block[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &card->most_grid[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &card->most_grid[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &card->most_grid[2]},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        TRY(CU(DeviceGetAttribute, wanted[i].value, wanted[i].attribute, card->handle));
    card->cc = major * 10 + minor;
    snprintf(card->arch, sizeof card->arch, "sm_%d", card->cc);
    return STATUS_OK;
}

Status device_read_uuid(CUdevice handle, char text[UUID_TEXT]) {
    CUuuid uuid;
    TRY(CU(DeviceGetUuid, &uuid, handle));
    uuid_format(uuid.bytes, text);
    return STATUS_OK;
}

/* An integrated GPU shares the host's memory, whose clock and width the driver reports
 * inconsistently, so it gets no peak. */
static Status describe_peak_bandwidth(CUdevice handle, Facts *facts) {
    int is_integrated = 0, khz = 0, bits = 0;
    TRY(CU(DeviceGetAttribute, &is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, handle));
    TRY(CU(DeviceGetAttribute, &khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, handle));
    TRY(CU(DeviceGetAttribute, &bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, handle));
    /* Memory moves data on both edges of its clock. */
    if (!is_integrated && khz > 0 && bits > 0)
        facts_number(facts, "peak_bytes_per_s", 2e3 * khz * bits / 8);
    return STATUS_OK;
}

/* The driver's clock is a typical one, which many cards boost past. NVML knows the highest. On
 * Hopper the two are the same. */
static Status describe_peak_flops(const CudaCard *card, const char *uuid, Facts *facts) {
    enum { HOPPER = 90 };
    const Architecture *architecture = architecture_find(card->cc);
    int khz = 1000 * (int)sensors.highest_megahertz(uuid);
    if (khz == 0 && (card->cc == HOPPER || is_dry_run()))
        TRY(CU(DeviceGetAttribute, &khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, card->handle));
    int lanes = architecture ? architecture->fp32_lanes * card->sm_count : 0;
    /* A fused multiply-add is two operations. */
    if (khz > 0 && lanes > 0)
        facts_number(facts, "peak_flops_per_s", 2e3 * khz * lanes);
    return STATUS_OK;
}

/* A driver older than the header refuses the attributes that it does not know. */
static Status describe_attributes(Device *cuda, CUdevice handle, Facts *attributes) {
    for (const CudaName *name = cuda_attribute_names; name->name; name++) {
        int value = 0;
        CUresult result = cu.DeviceGetAttribute(&value, name->code, handle);
        if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_NOT_SUPPORTED)
            continue;
        TRY(cuda_check(result, "cuDeviceGetAttribute"));
        facts_integer(attributes, name->name, value);
    }
    size_t free_bytes = 0, total_bytes = 0;
    if (!cuda->context)
        return STATUS_OK;
    TRY(CU(MemGetInfo, &free_bytes, &total_bytes));
    facts_integer(attributes, "free_memory", (long long)free_bytes);
    return STATUS_OK;
}

Status device_describe(Device *cuda, int index, Facts *facts, Facts *attributes) {
    CudaCard card = {0};
    char name[256], uuid[UUID_TEXT];
    size_t memory = 0;
    int driver = 0;
    TRY(device_read_limits(index, &card));
    TRY(CU(DeviceGetName, name, sizeof name, card.handle));
    TRY(device_read_uuid(card.handle, uuid));
    TRY(CU(DeviceTotalMem, &memory, card.handle));
    TRY(CU(DriverGetVersion, &driver));
    facts_text(facts, "name", "%s", name);
    facts_text(facts, "uuid", "%s", uuid);
    facts_integer(facts, "memory", (long long)memory);
    facts_text(facts, "driver", "%sCUDA %d.%d", sensors.driver_release(), driver / 1000,
               driver % 1000 / 10);
    facts_integer(facts, "cc", card.cc);
    facts_integer(facts, "sm_count", card.sm_count);
    facts_integer(facts, "l2_bytes", card.l2_bytes);
    int toolkit = nvrtc_version(card.cc);
    if (toolkit)
        facts_text(facts, "toolkit", "%d.%d", toolkit / 10, toolkit % 10);
    TRY(describe_peak_bandwidth(card.handle, facts));
    TRY(describe_peak_flops(&card, uuid, facts));
    return attributes ? describe_attributes(cuda, card.handle, attributes) : STATUS_OK;
}

Status device_wait(Device *cuda) {
    (void)cuda;
    TRY(cuda_health());
    return cuda_check(cu.CtxSynchronize(), "cuCtxSynchronize");
}
