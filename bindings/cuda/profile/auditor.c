#include "bindings/cuda/profile/auditor.h"

#include "bindings/cuda/compile/symbol.h"
#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"
#include "bindings/cuda/device/timer.h"
#include "bindings/cuda/profile/timeline.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Work that the gate does not hold gets a head start, so that it shows as early. A thread that
 * outlives the call gets some time to enqueue its own. */
enum { HEAD_START_MICROS = 200, GRACE_MICROS = 2000 };

static bool held; /* the sample under way */

static CUstream default_stream(void) {
    return queue_or_current(NULL)->stream;
}

/* ---- By a trace ---- */

/* A sample leaves four kernels in the trace: one before its gate, one at each stamp, and one when
 * the device has gone idle. Whatever lies between two samples, such as `reset`, is not its work. */
enum { BEFORE, START, STOP, AFTER, MARKS };

static Status mark(void) {
    return builtin_launch(BUILTIN_IDLE, 1, default_stream(), NULL);
}

static bool is_builtin(const Operation *operation, Builtin builtin) {
    return strcmp(operation->name, builtin_name(builtin)) == 0;
}

static Status tracing_begin(Queue *queue, bool hold) {
    (void)queue;
    held = hold;
    TRY(mark());
    TRY(device_wait());
    return cuda_timer.begin(NULL, hold);
}

static Status tracing_start(void) {
    TRY(mark());
    if (!held)
        TRY(device_wait());
    return cuda_timer.start();
}

static Status tracing_stop(void) {
    TRY(cuda_timer.stop());
    if (!held)
        TRY(device_wait());
    TRY(mark());
    usleep(held ? HEAD_START_MICROS : GRACE_MICROS);
    return STATUS_OK;
}

static Status tracing_read(double *seconds) {
    TRY(cuda_timer.read(seconds));
    TRY(device_wait());
    TRY(mark());
    return device_wait();
}

static const Timer *tracing(void) {
    static Timer timer;
    timer = cuda_timer;
    timer.begin = tracing_begin;
    timer.start = tracing_start;
    timer.stop = tracing_stop;
    timer.read = tracing_read;
    return &timer;
}

static void name_stray(const Operation *operation, char stray[STRAY_NAME_SIZE]) {
    char name[SYMBOL_LONGEST];
    symbol_name(operation->name, name);
    snprintf(stray, STRAY_NAME_SIZE, "%s %.80s",
             operation->kind == OPERATION_KERNEL ? "the kernel" : "a", name);
}

static TracedCall describe(const Operation *const marks[MARKS]) {
    TracedCall call = {0};
    uint64_t busy_until = 0;
    for (const Operation *operation = marks[BEFORE]; operation < marks[AFTER]; operation++) {
        if (is_builtin(operation, BUILTIN_IDLE) || is_builtin(operation, BUILTIN_FLUSH))
            continue;
        call.operations++;
        call.has_kernel |= operation->kind == OPERATION_KERNEL;
        uint64_t from = operation->start > busy_until ? operation->start : busy_until;
        busy_until = operation->end > from ? operation->end : from;
        call.busy += (double)(busy_until - from) * 1e-9;
        bool is_inside =
            operation->start >= marks[START]->start && operation->end <= marks[STOP]->end;
        if (!is_inside && !call.stray[0])
            name_stray(operation, call.stray);
    }
    return call;
}

static Status describe_all(const Timeline *timeline, TracedCall *calls, size_t count) {
    const Operation *marks[MARKS];
    size_t seen = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        if (!is_builtin(&timeline->operations[i], BUILTIN_IDLE))
            continue;
        marks[seen++ % MARKS] = &timeline->operations[i];
        if (seen % MARKS == 0 && seen <= count * MARKS)
            calls[seen / MARKS - 1] = describe(marks);
    }
    if (seen != count * MARKS)
        return status_unavailable("CUPTI traced %zu of the runner's own %zu kernels; another "
                                  "profiler may be using it",
                                  seen, count * MARKS);
    return STATUS_OK;
}

static Status trace_end(TracedCall *calls, size_t count) {
    Timeline timeline;
    Status status = timeline_end(&timeline);
    if (status == STATUS_OK)
        status = describe_all(&timeline, calls, count);
    timeline_free(&timeline);
    return status;
}

/* ---- By holding the context ---- */

static bool sees_all_queues(void) {
    return cu.CtxRecordEvent && cu.CtxWaitEvent;
}

static Status fork_context(CUevent event) {
    TRY(CU(EventRecord, event, default_stream()));
    return CU(CtxWaitEvent, cuda_device.context, event);
}

static Status join_context(CUevent event) {
    TRY(CU(CtxRecordEvent, cuda_device.context, event));
    return CU(StreamWaitEvent, default_stream(), event, 0);
}

/* An event may be destroyed while streams still wait for it. */
static Status link_context(Status (*link)(CUevent event)) {
    if (!sees_all_queues())
        return STATUS_OK;
    CUevent event = NULL;
    TRY(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    Status status = link(event);
    cu.EventDestroy(event);
    return status;
}

static Status open_enclosure(void) {
    TRY(cuda_timer.start());
    return link_context(fork_context);
}

static Status enclosing_begin(Queue *queue, bool hold) {
    (void)queue;
    held = hold;
    return cuda_timer.begin(NULL, hold);
}

static Status enclosing_start(void) {
    return held ? open_enclosure() : STATUS_OK;
}

static Status enclosing_stop(void) {
    if (!held) {
        TRY(device_wait());
        TRY(cuda_timer.begin(NULL, true));
        TRY(open_enclosure());
    }
    usleep(GRACE_MICROS);
    TRY(link_context(join_context));
    return cuda_timer.stop();
}

static const Timer *enclosing(void) {
    static Timer timer;
    timer = cuda_timer;
    timer.begin = enclosing_begin;
    timer.start = enclosing_start;
    timer.stop = enclosing_stop;
    return &timer;
}

const Auditor cuda_auditor = {
    .trace_begin = timeline_begin,
    .trace_end = trace_end,
    .tracing = tracing,
    .enclosing = enclosing,
    .sees_all_queues = sees_all_queues,
};
