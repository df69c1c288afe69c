#include "bindings/cuda/dry/dry.h"

#include "bindings/cuda/compile/toolkit.h"
#include "bindings/cuda/device/gemm.h"
#include "bindings/cuda/dry/dry_card.h"
#include "bindings/cuda/dry/dry_module.h"

#include <stdio.h>
#include <stdlib.h>

/* These functions must have the driver's parameters, and use few of them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define MEMORY_BYTES ((size_t)80 << 30)

enum { DRIVER_VERSION = 13000, CUBLAS_VERSION = 130000 };

/* Device memory is a range of addresses where the host has none. No range is given out twice. */
typedef struct Range {
    CUdeviceptr address;
    size_t bytes;
    struct Range *older;
} Range;

static struct {
    Range *newest;
    size_t allocated;
    CUdeviceptr next;
} heap = {.next = 1ULL << 60};

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    const Architecture *own = dry_architecture();
    const int known[][2] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, dry_card.cc / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, dry_card.cc % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, DRY_SM_COUNT},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, WARP},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MOST_THREADS_PER_BLOCK},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, own->threads},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, own->blocks},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, own->registers_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, REGISTERS_PER_SM},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, DEFAULT_SHARED_PER_BLOCK},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, architecture_shared_per_block(own)},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, own->shared_kib << 10},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, architecture_reserved_shared(own)},
        {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 2000000},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2500000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 2},
        {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
        {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
        {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
        {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, dry_card.cc >= 90},
    };
    *value = 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i][0] == (int)attribute)
            *value = known[i][1];
    }
    return CUDA_SUCCESS;
}

static CUresult get_version(int *version) {
    *version = DRIVER_VERSION;
    return CUDA_SUCCESS;
}

static size_t get_cublas_version(void) {
    return CUBLAS_VERSION;
}

/* Whichever device is asked for is there. */
static CUresult get_count(int *count) {
    *count = INT32_MAX;
    return CUDA_SUCCESS;
}

static CUresult get_device(CUdevice *device, int index) {
    *device = index;
    return CUDA_SUCCESS;
}

static CUresult get_name(char *name, int size, CUdevice device) {
    snprintf(name, (size_t)size, "dry sm_%d", dry_card.cc);
    return CUDA_SUCCESS;
}

static CUresult get_uuid(CUuuid *uuid, CUdevice device) {
    memset(uuid, 0, sizeof *uuid);
    return CUDA_SUCCESS;
}

static CUresult get_total(size_t *bytes, CUdevice device) {
    *bytes = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

static CUresult get_memory(size_t *free_bytes, size_t *total) {
    *free_bytes = MEMORY_BYTES - heap.allocated;
    *total = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t bytes) {
    Range *range = bytes <= MEMORY_BYTES - heap.allocated ? malloc(sizeof *range) : NULL;
    if (!range)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *range = (Range){heap.next, bytes, heap.newest};
    heap.newest = range;
    *address = heap.next;
    heap.next += (bytes / 256 + 1) * 256;
    heap.allocated += bytes;
    return CUDA_SUCCESS;
}

static CUresult deallocate(CUdeviceptr address) {
    Range **link = &heap.newest;
    while ((*link)->address != address)
        link = &(*link)->older;
    Range *range = *link;
    *link = range->older;
    heap.allocated -= range->bytes;
    free(range);
    return CUDA_SUCCESS;
}

static CUresult allocate_host(void **memory, size_t bytes, unsigned flags) {
    return posix_memalign(memory, 4096, bytes) == 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult free_host(void *memory) {
    free(memory);
    return CUDA_SUCCESS;
}

static CUresult download(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    memset(to, 0, bytes);
    return CUDA_SUCCESS;
}

/* Not zero, because a script may divide by it. A dry run shows no time. */
static CUresult elapsed(float *milliseconds, CUevent start, CUevent stop) {
    *milliseconds = 1;
    return CUDA_SUCCESS;
}

static CUresult encode(CUtensorMap *map) {
    memset(map, 0, sizeof *map);
    return CUDA_SUCCESS;
}

/* Most calls need only succeed, or give some handle that is not NULL. In the calling conventions
 * of the platforms that CUDA has, a function may ignore arguments after those that it names. */
static int succeed(void) {
    return 0;
}

static int give_handle(void **handle) {
    *handle = &dry_card;
    return 0;
}

static CUresult end_capture(CUstream stream, CUgraph *graph) {
    return give_handle((void **)graph);
}

static int choose_algorithm(void *handle, void *operation, void *a, void *b, void *c, void *d,
                            void *preference, int wanted, LtChoice *choices, int *found) {
    *choices = (LtChoice){0};
    *found = 1;
    return 0;
}

/* NOLINTEND(misc-unused-parameters) */

#define STAND_IN(slot, function) ((slot) = (__typeof__(slot))(void (*)(void))(function))

static void install_driver(void) {
#define SUCCEED(name, version) STAND_IN(cu.name, succeed);
    CUDA_FUNCTIONS(SUCCEED)
    STAND_IN(cu.DevicePrimaryCtxRetain, give_handle);
    STAND_IN(cu.StreamCreate, give_handle);
    STAND_IN(cu.EventCreate, give_handle);
    STAND_IN(cu.GraphInstantiateWithFlags, give_handle);
    STAND_IN(cu.TensorMapEncodeTiled, encode);
    cu.StreamEndCapture = end_capture;
    cu.DriverGetVersion = get_version;
    cu.DeviceGetCount = get_count;
    cu.DeviceGet = get_device;
    cu.DeviceGetName = get_name;
    cu.DeviceGetUuid = get_uuid;
    cu.DeviceTotalMem = get_total;
    cu.DeviceGetAttribute = get_attribute;
    cu.MemGetInfo = get_memory;
    cu.MemAlloc = allocate;
    cu.MemFree = deallocate;
    cu.MemHostAlloc = allocate_host;
    cu.MemFreeHost = free_host;
    cu.MemcpyDtoHAsync = download;
    cu.EventElapsedTime = elapsed;
    dry_install_modules();
}

static void install_libraries(void) {
    lt.GetVersion = get_cublas_version;
    STAND_IN(lt.Create, give_handle);
    STAND_IN(lt.MatmulDescCreate, give_handle);
    STAND_IN(lt.MatrixLayoutCreate, give_handle);
    STAND_IN(lt.MatmulPreferenceCreate, give_handle);
    STAND_IN(lt.Destroy, succeed);
    lt.MatmulDescDestroy = lt.MatrixLayoutDestroy = lt.MatmulPreferenceDestroy = lt.Destroy;
    STAND_IN(lt.MatmulDescSetAttribute, succeed);
    lt.MatrixLayoutSetAttribute = lt.MatmulPreferenceSetAttribute = lt.MatmulDescSetAttribute;
    STAND_IN(lt.Matmul, succeed);
    lt.MatmulAlgoGetHeuristic = choose_algorithm;
}

Status dry_install(const char *arch) {
    char *end = NULL;
    dry_card.loads_any = strcmp(arch, "any") == 0;
    arch = dry_card.loads_any ? "sm_90" : arch;
    dry_card.cc = strncmp(arch, "sm_", 3) == 0 ? (int)strtol(arch + 3, &end, 10) : 0;
    if (dry_card.cc < 50 || dry_card.cc > 999 || strspn(end, "af") != strlen(end))
        return status_failed("an architecture is written like sm_90, not '%s'", arch);
    toolkit_assume_driver(DRIVER_VERSION);
    install_driver();
    install_libraries();
    return STATUS_OK;
}
