#include "bindings/cuda/profile/timeline.h"

#include "bindings/cuda/compile/symbol.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/profile/cupti.h"
#include "bindings/cuda/profile/cupti_clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 1 << 18 };

static const struct {
    int kind;
    TraceDepth depth;
} kinds[] = {
    {RECORD_KERNEL, TRACE_DEVICE},          {RECORD_COPY, TRACE_DEVICE},
    {RECORD_PEER_COPY, TRACE_DEVICE},       {RECORD_MEMSET, TRACE_DEVICE},
    {RECORD_ALLOCATION, TRACE_MEMORY},      {RECORD_DRIVER_CALL, TRACE_API_CALLS},
    {RECORD_RUNTIME_CALL, TRACE_API_CALLS},
};

/* One for each process: CUPTI's callbacks take no context. It calls them from its own thread. */
static struct {
    pthread_mutex_t lock;
    Timeline timeline;
    size_t capacity;
    bool has_gaps;
    size_t enabled; /* how many of `kinds` */
    CuptiMoment began;
} gathered = {.lock = PTHREAD_MUTEX_INITIALIZER};

static Operation of_kernel(const KernelRecord *record) {
    char name[SYMBOL_LONGEST];
    symbol_name(record->name ? record->name : "kernel", name);
    Operation operation = {
        .kind = OPERATION_KERNEL,
        .name = strdup(name),
        .stream = record->stream,
        .start = record->start,
        .end = record->end,
        .registers = record->registers,
        .shared_bytes = (uint32_t)(record->static_shared + record->dynamic_shared),
        .local_bytes = record->local_per_thread,
        .launch = record->correlation,
        .is_in_graph = record->graph_node != 0,
    };
    memcpy(operation.grid, record->grid, sizeof operation.grid);
    memcpy(operation.block, record->block, sizeof operation.block);
    return operation;
}

static const char *name_of_copy(uint8_t direction) {
    switch (direction) {
    case COPY_TO_DEVICE: return "copy to the device";
    case COPY_TO_HOST: return "copy to the host";
    case COPY_ON_DEVICE: return "copy on the device";
    default: return "copy";
    }
}

static Operation of_memory(const MemoryRecord *record) {
    bool sets = record->kind == RECORD_MEMSET;
    return (Operation){
        .kind = sets ? OPERATION_MEMSET : OPERATION_COPY,
        .name = strdup(sets ? "memset" : name_of_copy(record->direction)),
        .stream = record->stream,
        .start = record->start,
        .end = record->end,
        .bytes = record->bytes,
    };
}

static bool takes_device_memory(const AllocationRecord *record) {
    return record->place == ALLOCATED_ON_DEVICE || record->place == ALLOCATED_AS_ARRAY ||
           record->place == ALLOCATED_MANAGED;
}

static Operation of_allocation(const AllocationRecord *record) {
    bool is_made = record->action == ALLOCATION_MADE;
    return (Operation){
        .kind = is_made ? OPERATION_ALLOCATION : OPERATION_RELEASE,
        .name = strdup(is_made ? "allocation" : "release"),
        .start = record->moment,
        .end = record->moment,
        .bytes = record->bytes,
        .address = record->address,
        .launch = record->correlation,
    };
}

/* CUPTI's names have versions after the one that code uses, as in cudaMemcpy_ptds_v7000. */
static Operation of_call(const CallRecord *record) {
    const char *name = NULL;
    int domain = record->kind == RECORD_DRIVER_CALL ? DOMAIN_DRIVER : DOMAIN_RUNTIME;
    cupti.GetCallbackName(domain, record->function, &name);
    return (Operation){
        .kind = OPERATION_API_CALL,
        .name = name ? strndup(name, strcspn(name, "_")) : strdup("a call"),
        .start = record->start,
        .end = record->end,
        .launch = record->correlation,
    };
}

static bool make_room(void) {
    Timeline *timeline = &gathered.timeline;
    if (timeline->count < gathered.capacity)
        return true;
    size_t capacity = 2 * gathered.capacity + 64;
    Operation *operations = reallocarray(timeline->operations, capacity, sizeof *operations);
    if (!operations)
        return false;
    timeline->operations = operations;
    gathered.capacity = capacity;
    return true;
}

/* A record that CUPTI could not finish has no times. */
static void add(Operation operation) {
    bool is_whole = operation.name && operation.start > 0 && operation.end >= operation.start;
    if (is_whole && make_room()) {
        gathered.timeline.operations[gathered.timeline.count++] = operation;
        return;
    }
    free(operation.name);
    gathered.has_gaps = true;
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = calloc(1, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used) {
    (void)context, (void)stream, (void)size;
    pthread_mutex_lock(&gathered.lock);
    void *record = NULL;
    while (used > 0 && cupti.ActivityGetNextRecord(buffer, used, &record) == 0) {
        uint32_t kind = *(const uint32_t *)record;
        if (kind == RECORD_KERNEL)
            add(of_kernel(record));
        else if (kind == RECORD_COPY || kind == RECORD_PEER_COPY || kind == RECORD_MEMSET)
            add(of_memory(record));
        else if (kind == RECORD_ALLOCATION && takes_device_memory(record))
            add(of_allocation(record));
        else if (kind == RECORD_DRIVER_CALL || kind == RECORD_RUNTIME_CALL)
            add(of_call(record));
    }
    pthread_mutex_unlock(&gathered.lock);
    free(buffer);
}

/* Hands over the timeline, and tells whether it has every record. */
static bool take_gathered(Timeline *timeline) {
    pthread_mutex_lock(&gathered.lock);
    bool is_whole = !gathered.has_gaps;
    *timeline = gathered.timeline;
    gathered.timeline = (Timeline){0};
    gathered.capacity = 0;
    gathered.has_gaps = false;
    pthread_mutex_unlock(&gathered.lock);
    return is_whole;
}

static void disable(void) {
    while (gathered.enabled > 0)
        cupti.ActivityDisable(kinds[--gathered.enabled].kind);
}

Status timeline_begin(TraceDepth depth) {
    TRY(cupti_load());
    Timeline stale;
    take_gathered(&stale);
    timeline_free(&stale);
    gathered.began = cupti_clock_now();
    /* The callbacks are registered each time, since foreign code may have replaced them. */
    Status status = CUPTI(ActivityRegisterCallbacks, give_buffer, take_buffer);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && kinds[i].depth <= depth; i++) {
        if (status == STATUS_OK)
            status = CUPTI(ActivityEnable, kinds[gathered.enabled++].kind);
    }
    if (status != STATUS_OK)
        disable();
    return status;
}

static int earlier_first(const void *a, const void *b) {
    uint64_t first = ((const Operation *)a)->start, second = ((const Operation *)b)->start;
    return (first > second) - (first < second);
}

Status timeline_end(Device *cuda, Timeline *timeline) {
    Status waited = device_wait(cuda);
    disable();
    int flushed = cupti.ActivityFlushAll(FLUSH_UNFINISHED);
    size_t dropped = 0;
    cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped);
    bool is_whole = take_gathered(timeline) && dropped == 0;
    TRY(waited);
    TRY(cupti_check(flushed, "cuptiActivityFlushAll"));
    if (!is_whole)
        return status_unavailable("CUPTI lost some of its records");
    cupti_clock_convert(gathered.began, timeline);
    if (timeline->count > 0)
        qsort(timeline->operations, timeline->count, sizeof(Operation), earlier_first);
    return STATUS_OK;
}
