#include "bindings/cuda/profile/auditor.h"

#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"
#include "bindings/cuda/device/timer.h"
#include "bindings/cuda/profile/tracer.h"

#include <unistd.h>

static CUstream default_stream(Device *cuda) {
    return queue_or_current(cuda, NULL)->stream;
}

static bool sees_all_queues(void) {
    return cu.CtxRecordEvent && cu.CtxWaitEvent;
}

static Status fork_context(Device *cuda, CUevent event) {
    TRY(CU(EventRecord, event, default_stream(cuda)));
    return CU(CtxWaitEvent, cuda->context, event);
}

static Status join_context(Device *cuda, CUevent event) {
    TRY(CU(CtxRecordEvent, cuda->context, event));
    return CU(StreamWaitEvent, default_stream(cuda), event, 0);
}

/* An event may be destroyed while streams still wait for it. */
static Status link_context(Device *cuda, Status (*link)(Device *cuda, CUevent event)) {
    if (!sees_all_queues())
        return STATUS_OK;
    CUevent event = NULL;
    TRY(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    Status status = link(cuda, event);
    cu.EventDestroy(event);
    return status;
}

static Status open_enclosure(Device *cuda) {
    TRY(cuda_timer.start(cuda));
    return link_context(cuda, fork_context);
}

static Status enclosing_begin(Device *cuda, Queue *queue, bool hold) {
    (void)queue;
    cuda->is_held = hold;
    return cuda_timer.begin(cuda, NULL, hold);
}

static Status enclosing_start(Device *cuda) {
    return cuda->is_held ? open_enclosure(cuda) : STATUS_OK;
}

static Status enclosing_stop(Device *cuda) {
    if (!cuda->is_held) {
        TRY(device_wait(cuda));
        TRY(cuda_timer.begin(cuda, NULL, true));
        TRY(open_enclosure(cuda));
    }
    usleep(GRACE_MICROS);
    TRY(link_context(cuda, join_context));
    return cuda_timer.stop(cuda);
}

static Timer enclosing(void) {
    Timer timer = cuda_timer;
    timer.begin = enclosing_begin;
    timer.start = enclosing_start;
    timer.stop = enclosing_stop;
    return timer;
}

const Auditor cuda_auditor = {
    .enclosing = enclosing,
    .sees_all_queues = sees_all_queues,
};
