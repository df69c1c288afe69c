/* The simulated card's CUPTI. It fills the runner's buffers with records, as the real one does.
 * With SIM_CUPTI=cycles its clock counts three times in a nanosecond, and with SIM_CUPTI=jumps the
 * first two records of each trace have times far in the future. */
#include "tests/support/sim_cupti.h"

#include "bindings/base/clock.h"
#include "tests/support/sim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { NO_MORE_RECORDS = 12, NOT_SUPPORTED = 27 };

typedef struct {
    union {
        KernelRecord kernel;
        MemoryRecord memory;
        AllocationRecord allocation;
        CallRecord call;
    };
    char name[128];
} Record;

static BufferWanted *wanted;
static BufferFilled *filled;
static uint64_t enabled; /* a bit for each kind of record */
static uint32_t api_calls;
static uint8_t *current;
static size_t size, used;

bool sim_cupti_has_fault(const char *fault) {
    const char *chosen = getenv("SIM_CUPTI");
    return chosen && strcmp(chosen, fault) == 0;
}

static uint64_t counts_in(double micros) {
    return (uint64_t)llround(micros * (sim_cupti_has_fault("cycles") ? 3e3 : 1e3));
}

static int flush(uint32_t flags) {
    if (current)
        filled(NULL, 0, current, size, used);
    current = NULL;
    used = 0;
    return 0;
}

/* NULL where that kind is not being traced. */
static Record *add_record(int kind) {
    if (!(enabled >> kind & 1) || sim_cupti_has_fault("silent"))
        return NULL;
    if (used + sizeof(Record) > size)
        flush(0);
    if (!current)
        wanted(&current, &size, &(size_t){0});
    used += sizeof(Record);
    return (Record *)(current + used) - 1;
}

void sim_trace_allocation(uint64_t address, size_t bytes, bool is_made) {
    Record *record = add_record(RECORD_ALLOCATION);
    api_calls++;
    if (record)
        record->allocation = (AllocationRecord){RECORD_ALLOCATION,
                                                is_made ? ALLOCATION_MADE : 2,
                                                ALLOCATED_ON_DEVICE,
                                                api_calls,
                                                address,
                                                bytes,
                                                api_calls};
}

void sim_trace_wait(void) {
    Record *record = add_record(RECORD_RUNTIME_CALL);
    api_calls++;
    if (record)
        record->call =
            (CallRecord){RECORD_RUNTIME_CALL, .start = 1, .end = 2, .correlation = api_calls};
}

static int name_call(int domain, uint32_t function, const char **name) {
    *name = "cudaStreamSynchronize_v3020";
    return 0;
}

KernelRecord sim_next_kernel;

void sim_trace(const char *name, int stream, double start, double end) {
    KernelRecord kernel = sim_next_kernel;
    sim_next_kernel = (KernelRecord){0};
    if (name) {
        sim_count_kernel(end - start);
        sim_sample_kernel(name);
    }
    Record *record = enabled ? add_record(RECORD_KERNEL) : NULL;
    if (!record)
        return;
    double jump = used <= 2 * sizeof(Record) && sim_cupti_has_fault("jumps") ? 1e11 : 0;
    uint64_t from = counts_in(start + jump), to = counts_in(end + jump);
    if (!name) {
        record->memory = (MemoryRecord){
            .kind = RECORD_MEMSET, .start = from, .end = to, .stream = (uint32_t)stream};
        return;
    }
    kernel.kind = RECORD_KERNEL;
    kernel.start = from;
    kernel.end = to;
    kernel.stream = (uint32_t)stream;
    kernel.correlation = ++api_calls;
    kernel.name = strncpy(record->name, name, sizeof record->name - 1);
    record->kernel = kernel;
}

static int next_record(uint8_t *buffer, size_t bytes, void **record) {
    *record = *record ? (uint8_t *)*record + sizeof(Record) : buffer;
    return (uint8_t *)*record < buffer + bytes ? 0 : NO_MORE_RECORDS;
}

static int register_callbacks(BufferWanted *on_wanted, BufferFilled *on_filled) {
    wanted = on_wanted;
    filled = on_filled;
    return 0;
}

static int enable(int kind) {
    if (sim_cupti_has_fault("refuses"))
        return NOT_SUPPORTED;
    enabled |= 1ULL << kind;
    return 0;
}

static int disable(int kind) {
    enabled &= ~(1ULL << kind);
    return 0;
}

static int count_dropped(CUcontext context, uint32_t stream, size_t *dropped) {
    *dropped = 0;
    return 0;
}

static int name_result(int result, const char **text) {
    *text = "CUPTI_ERROR_NOT_SUPPORTED";
    return 0;
}

static int read_clock(uint64_t *now) {
    *now = counts_in(clock_now() * 1e6);
    return 0;
}

/* NOLINTEND(misc-unused-parameters) */

void sim_install_cupti(void) {
    sim_install_ranges();
    sim_install_sampling();
    cupti = (Cupti){name_result, register_callbacks, enable,    disable,   flush,
                    next_record, count_dropped,      name_call, read_clock};
}
