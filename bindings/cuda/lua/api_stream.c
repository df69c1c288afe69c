/* Streams and events, for scripts. */
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"
#include "bindings/cuda/lua/api.h"
#include "bindings/lua/stream.h"

typedef struct {
    Resource resource;
    CUevent event;
    bool recorded, captured;
    bool finished; /* known to have happened */
} Event;

static const ResourceClass stream_class, event_class;

int cuda_current_stream(lua_State *L) {
    devices_use(L, &cuda_backend);
    resource_open(resource_new(L, &stream_class, &cuda_backend));
    return 1;
}

int cuda_stream(lua_State *L) {
    devices_use(L, &cuda_backend);
    Stream *stream = resource_new(L, &stream_class, &cuda_backend);
    raise_unless_ok(L, queue_create(cuda_backend.state, &stream->queue));
    resource_open(&stream->resource);
    state_of(L)->activity.touched = &cuda_backend;
    return 1;
}

static void release_stream(Resource *resource) {
    Queue *queue = ((Stream *)resource)->queue;
    if (!queue)
        return;
    if (queue->workspace)
        activity_note_stall(&resource->bindings->activity,
                            "it frees a stream that cuBLAS has used");
    queue_destroy(cuda_backend.state, queue);
}

static int stream_sync(lua_State *L) {
    const Stream *stream = resource_check(L, 1, &stream_class, "sync's self");
    activity_block(L, &cuda_backend, "sync");
    raise_unless_ok(
        L, CU(StreamSynchronize, queue_or_current(cuda_backend.state, stream->queue)->stream));
    return 0;
}

/* The driver takes an event that was never recorded as one that has happened. */
static Event *check_recorded(lua_State *L, int index, const char *what) {
    Event *event = resource_check(L, index, &event_class, what);
    if (!event->recorded)
        raise_error(L, "this event has not been recorded");
    if (event->captured != state_of(L)->capturing)
        raise_error(L, "this event was recorded %s a graph's capture, and has no meaning here",
                    event->captured ? "in" : "outside");
    return event;
}

static CUstream enter(lua_State *L, int index) {
    CUstream stream = NULL;
    raise_unless_ok(
        L, queue_enter(cuda_backend.state, stream_optional(L, index, &cuda_backend), &stream));
    state_of(L)->activity.touched = &cuda_backend;
    return stream;
}

static int stream_wait(lua_State *L) {
    resource_check(L, 1, &stream_class, "wait's self");
    const Event *event = check_recorded(L, 2, "what a stream waits for");
    raise_unless_ok(L, CU(StreamWaitEvent, enter(L, 1), event->event, 0));
    return 0;
}

int cuda_event(lua_State *L) {
    devices_use(L, &cuda_backend);
    Event *event = resource_new(L, &event_class, &cuda_backend);
    raise_unless_ok(L, CU(EventCreate, &event->event, CU_EVENT_DEFAULT));
    resource_open(&event->resource);
    return 1;
}

static void release_event(Resource *resource) {
    cu.EventDestroy(((Event *)resource)->event);
}

static int event_record(lua_State *L) {
    Event *event = resource_check(L, 1, &event_class, "record's self");
    raise_unless_ok(L, CU(EventRecord, event->event, enter(L, 2)));
    event->recorded = true;
    event->finished = false;
    event->captured = state_of(L)->capturing;
    lua_settop(L, 1);
    return 1;
}

static void finish(lua_State *L, Event *event) {
    raise_unless_ok(L, CU(EventSynchronize, event->event));
    event->finished = true;
}

static int event_sync(lua_State *L) {
    activity_block(L, &cuda_backend, "sync");
    finish(L, check_recorded(L, 1, "sync's self"));
    return 0;
}

/* Waits only when it must, so that reading two finished events costs one call. */
static int event_elapsed(lua_State *L) {
    activity_block(L, &cuda_backend, "elapsed");
    Event *first = check_recorded(L, 1, "elapsed's self");
    Event *second = check_recorded(L, 2, "elapsed's argument");
    float milliseconds = 0;
    if (!first->finished)
        finish(L, first);
    if (!second->finished)
        finish(L, second);
    raise_unless_ok(L, CU(EventElapsedTime, &milliseconds, first->event, second->event));
    lua_pushnumber(L, milliseconds * 1e-3);
    return 1;
}

static const luaL_Reg stream_methods[] = {
    {"sync", stream_sync}, {"wait", stream_wait}, {NULL, NULL}};
static const luaL_Reg event_methods[] = {
    {"record", event_record}, {"sync", event_sync}, {"elapsed", event_elapsed}, {NULL, NULL}};

static const ResourceClass stream_class = {.name = STREAM_CLASS_NAME,
                                           .size = sizeof(Stream),
                                           .methods = stream_methods,
                                           .release = release_stream};
static const ResourceClass event_class = {.name = "CUDA event",
                                          .size = sizeof(Event),
                                          .methods = event_methods,
                                          .release = release_event};
