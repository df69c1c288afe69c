#include "bindings/cuda/device/queue.h"

#include <stdlib.h>

typedef struct {
    Queue *leader; /* NULL while nothing is gathered */
    CUevent origin;
    Status status; /* of joining streams that were destroyed meanwhile */
} Gathering;

/* Less work than this on the first default stream does not spread the queues when it is left. */
enum { FEW_USES = 24 };

static Queue *all, *standard, *current;
static Queue *unshared; /* the default queue before queues_share */
static size_t uses;
static bool spread;
static Gathering gathering, outside_capture;

static void destroy_stream(CUstream stream) {
    if (stream != CU_STREAM_LEGACY)
        cu.StreamDestroy(stream);
}

static Status adopt(CUstream stream, Queue **queue) {
    if (!(*queue = malloc(sizeof **queue))) {
        destroy_stream(stream);
        return status_no_memory();
    }
    **queue = (Queue){.stream = stream, .next = all};
    all = *queue;
    return STATUS_OK;
}

static Status create(unsigned flags, Queue **queue) {
    CUstream stream = NULL;
    TRY(CU(StreamCreate, &stream, flags));
    return adopt(stream, queue);
}

Status queue_create(Queue **queue) {
    return create(CU_STREAM_NON_BLOCKING, queue);
}

Status queue_create_for_capture(Queue **queue) {
    return create(unshared ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING, queue);
}

Queue *queue_capturable(Queue *queue) {
    return queue->stream == CU_STREAM_LEGACY ? unshared : queue;
}

static Status mark(Queue *queue) {
    if (!queue->joint)
        TRY(CU(EventCreate, &queue->joint, CU_EVENT_DISABLE_TIMING));
    return CU(EventRecord, queue->joint, queue->stream);
}

static Status join(Queue *queue) {
    queue->forked = false;
    TRY(mark(queue));
    return CU(StreamWaitEvent, gathering.leader->stream, queue->joint, 0);
}

static void join_if_forked(Queue *queue) {
    Status status = queue->forked ? join(queue) : STATUS_OK;
    if (status != STATUS_OK)
        gathering.status = status;
}

static void destroy(Queue *queue) {
    Queue **link = &all;
    while (*link && *link != queue)
        link = &(*link)->next;
    *link = queue->next;
    if (queue->workspace) {
        cu.StreamSynchronize(queue->stream);
        cu.MemFree(queue->workspace);
    }
    if (queue->joint)
        cu.EventDestroy(queue->joint);
    destroy_stream(queue->stream);
    free(queue);
}

/* A script may free the very stream that is being timed; the last stamp still needs it. */
static Queue *doomed;

void queue_destroy(Queue *queue) {
    if (queue == gathering.leader || queue == outside_capture.leader) {
        doomed = queue;
        return;
    }
    join_if_forked(queue);
    destroy(queue);
}

Status queues_open(void) {
    TRY(queue_create(&standard));
    current = standard;
    return STATUS_OK;
}

void queues_close(void) {
    while (all)
        destroy(all);
    standard = current = doomed = unshared = NULL;
}

Status queues_share(void) {
    Queue *legacy = NULL;
    TRY(adopt(CU_STREAM_LEGACY, &legacy));
    unshared = standard;
    standard = current = legacy;
    spread |= uses > FEW_USES;
    return STATUS_OK;
}

bool queues_are_shared(void) {
    return unshared != NULL;
}

Queue *queue_or_current(Queue *queue) {
    if (doomed && !gathering.leader) {
        destroy(doomed);
        doomed = NULL;
    }
    Queue *found = all;
    while (found && found != queue)
        found = found->next;
    return found ? found : current;
}

Status queue_enter(Queue *queue, CUstream *stream) {
    queue = queue ? queue : current;
    *stream = queue->stream;
    uses++;
    spread |= queue != standard && current == standard;
    if (!gathering.leader || queue == gathering.leader || queue->forked)
        return STATUS_OK;
    TRY(CU(StreamWaitEvent, queue->stream, gathering.origin, 0));
    queue->forked = true;
    return STATUS_OK;
}

bool queues_have_spread(void) {
    return spread;
}

void queue_gather_begin(Queue *leader, CUevent origin) {
    gathering = (Gathering){leader, origin, STATUS_OK};
}

static void join_all(void) {
    for (Queue *queue = all; queue && gathering.leader; queue = queue->next)
        join_if_forked(queue);
}

Status queue_gather_end(void) {
    join_all();
    Status status = gathering.status;
    gathering = (Gathering){0};
    return status;
}

Status queue_capture_begin(Queue *capture) {
    /* Relaxed, so that cuBLAS may allocate and a built-in kernel may load meanwhile. */
    TRY(CU(StreamBeginCapture, capture->stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    Status status = mark(capture);
    if (status != STATUS_OK) {
        CUgraph graph = NULL;
        if (cu.StreamEndCapture(capture->stream, &graph) == CUDA_SUCCESS)
            cu.GraphDestroy(graph);
        return status;
    }
    join_all();
    outside_capture = gathering;
    queue_gather_begin(capture, capture->joint);
    current = capture;
    return STATUS_OK;
}

Status queue_capture_end(Queue *capture, CUgraphExec *graph) {
    Status status = queue_gather_end();
    gathering = outside_capture;
    outside_capture = (Gathering){0};
    current = standard;
    CUgraph recorded = NULL;
    TRY(CU(StreamEndCapture, capture->stream, &recorded));
    if (status == STATUS_OK)
        status = CU(GraphInstantiateWithFlags, graph, recorded, 0);
    cu.GraphDestroy(recorded);
    return status;
}

bool queue_is_capturing(void) {
    return current != standard;
}
