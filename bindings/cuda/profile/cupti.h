/* CUPTI as a table of functions, loaded on first use. Its part of cupti_activity.h is declared
 * here, so that no build needs that header. A unit test holds the two together. */
#ifndef GPUBENCH_CUDA_CUPTI_H
#define GPUBENCH_CUDA_CUPTI_H

#include "bindings/cuda/compile/toolkit.h"
#include "bindings/cuda/device/driver.h"

#include <stdint.h>

enum { RECORD_COPY = 1, RECORD_MEMSET = 2, RECORD_KERNEL = 10, RECORD_PEER_COPY = 22 };
enum { RECORD_DRIVER_CALL = 4, RECORD_RUNTIME_CALL = 5, RECORD_ALLOCATION = 49 };
enum { DOMAIN_DRIVER = 1, DOMAIN_RUNTIME = 2, DOMAIN_RESOURCE = 3 };
enum { RESOURCE_CONTEXT_ENDING = 2, RESOURCE_MODULE_LOADED = 6, RESOURCE_MODULE_ENDING = 7 };
enum {
    ALLOCATION_MADE = 1,
    ALLOCATED_ON_DEVICE = 3,
    ALLOCATED_AS_ARRAY = 4,
    ALLOCATED_MANAGED = 5
};
enum { COPY_TO_DEVICE = 1, COPY_TO_HOST = 2, COPY_ON_DEVICE = 8 };
enum { FLUSH_UNFINISHED = 1 };
enum { RESULT_BUSY = 26, RESULT_NO_PRIVILEGE = 35, RESULT_SUBSCRIBED = 39, RESULT_GUEST = 40 };

/* CUPTI's records gain fields at their ends. These are the leading fields, which CUDA 12 and 13
 * share. */
typedef struct {
    uint32_t kind;
    uint8_t cache_config, shared_config;
    uint16_t registers;
    uint32_t partitioned_cache[2];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    int32_t grid[3], block[3];
    int32_t static_shared, dynamic_shared;
    uint32_t local_per_thread, local_total, correlation;
    int64_t grid_id;
    const char *name;
    uint64_t unread[4], graph_node;
} KernelRecord;

/* Of a copy, a copy between devices or a memset. */
typedef struct {
    uint32_t kind;
    uint8_t direction, unread[3];
    uint64_t bytes, start, end;
    uint32_t device, context, stream;
} MemoryRecord;

/* Of an allocation or a release. */
typedef struct {
    uint32_t kind, action, place, correlation;
    uint64_t address, bytes, moment;
} AllocationRecord;

/* Of a call of the driver or of the runtime. */
typedef struct {
    uint32_t kind, function;
    uint64_t start, end;
    uint32_t process, thread, correlation;
} CallRecord;

typedef struct {
    uint32_t id;
    size_t size;
    const char *image;
} LoadedModule;

typedef struct {
    CUcontext context;
    CUstream stream;
    const LoadedModule *module;
} ResourceEvent;

typedef void Callback(void *unused, uint32_t domain, uint32_t number, const void *data);

typedef void BufferWanted(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void BufferFilled(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used);

typedef struct {
    int (*GetResultString)(int result, const char **text);
    int (*ActivityRegisterCallbacks)(BufferWanted *wanted, BufferFilled *filled);
    int (*ActivityEnable)(int kind);
    int (*ActivityDisable)(int kind);
    int (*ActivityFlushAll)(uint32_t flags);
    int (*ActivityGetNextRecord)(uint8_t *buffer, size_t used, void **record);
    int (*ActivityGetNumDroppedRecords)(CUcontext context, uint32_t stream, size_t *dropped);
    int (*GetCallbackName)(int domain, uint32_t function, const char **name);
    int (*GetTimestamp)(uint64_t *now);
} Cupti;

/* The library's functions. If a stand-in fills them before the first use, the library is not
 * loaded. */
extern Cupti cupti;

/* Loads CUPTI; unavailable, with the reason, where there is none. CUPTI is never finalized, since
 * counters cannot be read after that, and each new start loses device memory. */
Status cupti_load(void);

/* Makes CUPTI unavailable while that other profiler records, or with NULL available again. The name
 * must last that long. Gives the one that was set before. */
const char *cupti_leave_to(const char *profiler);

/* Looks up further functions in the loaded CUPTI. Returns the name of a missing one, or NULL. */
const char *cupti_find(const ToolkitSymbol *symbols, size_t count);

/* Turns a failure into STATUS_UNAVAILABLE, since it is a limit of the machine and no fault of the
 * case. */
Status cupti_check(int result, const char *call);

#define CUPTI(name, ...) cupti_check(cupti.name(__VA_ARGS__), "cupti" #name)

#endif
