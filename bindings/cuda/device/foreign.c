#include "bindings/cuda/device/foreign.h"

#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"

static Status share_queue(Device *cuda) {
    TRY(device_wait(cuda));
    return queues_share(cuda);
}

static void *handle(Queue *queue) {
    return queue->stream;
}

static Status enter(Device *cuda, Queue *queue, bool sampling, void **stream) {
    cuda->waits_for_foreign = !sampling && !queue_is_capturing(cuda);
    if (cuda->waits_for_foreign)
        TRY(device_wait(cuda));
    return queue_enter(cuda, queue, (CUstream *)stream);
}

static Status leave(Device *cuda, Status called) {
    TRY(CU(CtxSetCurrent, cuda->context));
    if (cuda->waits_for_foreign)
        TRY(device_wait(cuda));
    return called;
}

const ForeignWork cuda_foreign = {
    .share_queue = share_queue,
    .shares_queue = queues_are_shared,
    .handle = handle,
    .enter = enter,
    .leave = leave,
};
