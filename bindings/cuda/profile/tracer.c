#include "bindings/cuda/profile/tracer.h"

#include "bindings/cuda/device/architecture.h"
#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"
#include "bindings/cuda/device/timer.h"
#include "bindings/cuda/profile/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Work that the gate does not hold gets a head start, so that it shows as early. */
enum { HEAD_START_MICROS = 200 };

/* A sample leaves four kernels in the trace: one before its gate, one at each stamp, and one when
 * the device has gone idle. Whatever lies between two samples, such as `reset`, is not its work. */
enum { BEFORE, START, STOP, AFTER, MARKS };

/* Their indexes in the timeline. */
typedef struct {
    size_t at[MARKS];
} Marks;

static Status mark(Device *cuda) {
    return builtin_launch(cuda, BUILTIN_IDLE, 1, queue_or_current(cuda, NULL)->stream, NULL);
}

static bool is_builtin(const Operation *operation, Builtin builtin) {
    return strcmp(operation->name, builtin_name(builtin)) == 0;
}

static Status tracing_begin(Device *cuda, Queue *queue, bool hold) {
    (void)queue;
    cuda->is_held = hold;
    TRY(mark(cuda));
    TRY(device_wait(cuda));
    return cuda_timer.begin(cuda, NULL, hold);
}

static Status tracing_start(Device *cuda) {
    TRY(mark(cuda));
    if (!cuda->is_held)
        TRY(device_wait(cuda));
    return cuda_timer.start(cuda);
}

static Status tracing_stop(Device *cuda) {
    TRY(cuda_timer.stop(cuda));
    if (!cuda->is_held)
        TRY(device_wait(cuda));
    TRY(mark(cuda));
    usleep(cuda->is_held ? HEAD_START_MICROS : GRACE_MICROS);
    return STATUS_OK;
}

static Status tracing_read(Device *cuda, double *seconds) {
    TRY(cuda_timer.read(cuda, seconds));
    TRY(device_wait(cuda));
    TRY(mark(cuda));
    return device_wait(cuda);
}

static Timer tracing_timer(void) {
    Timer timer = cuda_timer;
    timer.begin = tracing_begin;
    timer.start = tracing_start;
    timer.stop = tracing_stop;
    timer.read = tracing_read;
    return timer;
}

/* Finds the marks of the `index`-th sample. Unavailable unless the trace has `count` samples, and
 * its marks ran in the order of their launches. */
static Status find_marks(const Timeline *timeline, size_t index, size_t count, Marks *marks) {
    size_t seen = 0;
    uint32_t last_launch = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        if (!is_builtin(&timeline->operations[i], BUILTIN_IDLE))
            continue;
        if (timeline->operations[i].launch < last_launch)
            return status_unavailable("CUPTI's times are out of order, as they can be once another "
                                      "profiler has changed its clock");
        last_launch = timeline->operations[i].launch;
        if (seen / MARKS == index)
            marks->at[seen % MARKS] = i;
        seen++;
    }
    if (seen != count * MARKS)
        return status_unavailable("CUPTI traced %zu of the runner's own %zu kernels; another "
                                  "profiler may be using it",
                                  seen, count * MARKS);
    return STATUS_OK;
}

/* The host's operations are told by their order among the calls, since their clock is not quite the
 * device's. */
static bool is_work(const Operation *all, size_t index, Marks marks) {
    const Operation *operation = &all[index];
    if (operation->kind >= OPERATION_ALLOCATION)
        return operation->launch > all[marks.at[START]].launch &&
               operation->launch < all[marks.at[STOP]].launch;
    return index > marks.at[BEFORE] && index < marks.at[AFTER] &&
           !is_builtin(operation, BUILTIN_IDLE) && !is_builtin(operation, BUILTIN_FLUSH);
}

/* Computed here, since a trace does not give the handle that the driver would need. */
static void add_occupancy(Device *cuda, Operation *kernel) {
    const Architecture *architecture = architecture_find(cuda->card.cc);
    int threads = (int)(kernel->block[0] * kernel->block[1] * kernel->block[2]);
    if (!architecture || threads == 0 || kernel->registers == 0)
        return;
    BlockNeeds needs = {threads, (int)kernel->registers, (int)kernel->shared_bytes, .barriers = 1};
    int blocks = architecture_resident_blocks(architecture, needs);
    int warps = blocks * ((threads + WARP - 1) / WARP);
    double grid = (double)kernel->grid[0] * kernel->grid[1] * kernel->grid[2];
    kernel->occupancy = (double)(warps * WARP) / architecture->threads;
    kernel->waves = blocks > 0 ? grid / blocks / cuda->card.sm_count : 0;
}

static Status copy_call(Device *cuda, const Timeline *whole, Marks marks, Timeline *call) {
    const Operation *all = whole->operations;
    if (!(call->operations = calloc(whole->count, sizeof(Operation))))
        return status_no_memory();
    call->first_stamp = all[marks.at[START]].start;
    call->last_stamp = all[marks.at[STOP]].end;
    for (size_t i = 0; i < whole->count; i++) {
        const Operation *operation = &all[i];
        if (!is_work(all, i, marks))
            continue;
        Operation *copy = &call->operations[call->count++];
        *copy = *operation;
        add_occupancy(cuda, copy);
        if (!(copy->name = strdup(operation->name)))
            return status_no_memory();
    }
    return STATUS_OK;
}

static Status split(Device *cuda, const Timeline *timeline, Timeline *calls, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Marks marks = {0};
        TRY(find_marks(timeline, i, count, &marks));
        TRY(copy_call(cuda, timeline, marks, &calls[i]));
    }
    return STATUS_OK;
}

static Status trace_end(Device *cuda, Timeline *calls, size_t count) {
    Timeline timeline;
    Status status = timeline_end(cuda, &timeline);
    if (status == STATUS_OK)
        status = split(cuda, &timeline, calls, count);
    timeline_free(&timeline);
    return status;
}

const Tracer cuda_tracer = {.begin = timeline_begin, .timer = tracing_timer, .end = trace_end};
