#include "bindings/cuda/device/foreign.h"

#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"

static bool waits;

static Status share_queue(void) {
    TRY(device_wait());
    return queues_share();
}

static void *handle(Queue *queue) {
    return queue->stream;
}

static Status enter(Queue *queue, bool sampling, void **stream) {
    waits = !sampling && !queue_is_capturing();
    if (waits)
        TRY(device_wait());
    return queue_enter(queue, (CUstream *)stream);
}

static Status leave(Status called) {
    TRY(CU(CtxSetCurrent, cuda_device.context));
    if (waits)
        TRY(device_wait());
    return called;
}

const ForeignWork cuda_foreign = {
    .share_queue = share_queue,
    .shares_queue = queues_are_shared,
    .handle = handle,
    .enter = enter,
    .leave = leave,
};
