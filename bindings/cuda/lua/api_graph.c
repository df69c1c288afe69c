/* cuda.graph: captures what a function enqueues, and gives a callable that replays it. */
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/queue.h"
#include "bindings/cuda/lua/api.h"
#include "bindings/lua/activity.h"
#include "bindings/lua/kernel/launch.h"
#include "bindings/lua/kernel/launches.h"
#include "bindings/lua/scope.h"

enum { BODY = 1, GRAPH = 2 };

typedef struct {
    Resource resource;
    Queue *capture; /* kept, because captured products use its workspace */
    CUgraphExec graph;
    bool uses_host, copies_host;
    Tally kernels;
} Graph;

static Status call(Resource *resource, Queue *queue) {
    BindingsState *state = resource->bindings;
    const Graph *graph = (Graph *)resource;
    CUstream stream = NULL;
    TRY(resource_usable(resource));
    if (state->capturing)
        return status_failed("a graph cannot be launched while another is captured");
    activity_enqueue(state, &cuda_backend, queue, graph->copies_host ? WORK_HOST_COPY : WORK_GRAPH);
    state->activity.uses_host_memory |= graph->uses_host;
    if (state->launches)
        TRY(tally_merge(state->launches, &graph->kernels));
    TRY(queue_enter(cuda_backend.state, queue, &stream));
    return CU(GraphLaunch, graph->graph, stream);
}

static void release(Resource *resource) {
    Graph *graph = (Graph *)resource;
    tally_clear(&graph->kernels);
    if (graph->capture->workspace)
        cu.CtxSynchronize();
    if (graph->graph)
        cu.GraphExecDestroy(graph->graph);
    queue_destroy(cuda_backend.state, graph->capture);
}

static const luaL_Reg metamethods[] = {{"__call", launch_call}, {NULL, NULL}};

static const ResourceClass graph_class = {.name = "graph",
                                          .size = sizeof(Graph),
                                          .metamethods = metamethods,
                                          .release = release,
                                          .call = call};

/* Adds the script's file and line to an error now. The error is raised again after the capture has
 * ended, when that line is no longer on the stack. */
static int keep_place(lua_State *L) {
    lua_Debug frame;
    if (lua_type(L, 1) != LUA_TSTRING || strstr(lua_tostring(L, 1), ".lua:"))
        return 1;
    for (int level = 1; lua_getstack(L, level, &frame) && lua_getinfo(L, "Sl", &frame); level++) {
        if (frame.source[0] == '@' && frame.currentline > 0) {
            lua_pushfstring(L, "%s:%d: %s", frame.source + 1, frame.currentline,
                            lua_tostring(L, 1));
            break;
        }
    }
    return 1;
}

/* Gives the number of operations captured. The garbage collector is stopped meanwhile, since
 * freeing device memory would end the capture. */
static size_t capture(lua_State *L, Graph *graph) {
    BindingsState *state = state_of(L);
    lua_pushcfunction(L, keep_place);
    activity_capture_begin(L, GRAPH);
    Status status = queue_capture_begin(cuda_backend.state, graph->capture);
    if (status != STATUS_OK) {
        activity_capture_end(L);
        raise_status(L, status);
    }
    Activity outside = state->activity;
    bool collecting = lua_gc(L, LUA_GCISRUNNING) == 1;
    lua_gc(L, LUA_GCSTOP);
    state->activity.operations = 0;
    state->activity.kinds = 0;
    state->activity.uses_host_memory = false;
    Tally *outer = state->launches;
    state->launches = state->activity.sampling ? NULL : &graph->kernels;
    lua_pushvalue(L, BODY);
    int outcome = lua_pcall(L, 0, 0, -2);
    state->launches = outer;
    size_t operations = state->activity.operations;
    graph->uses_host = state->activity.uses_host_memory;
    graph->copies_host = state->activity.kinds & 1U << WORK_HOST_COPY;
    state->activity = outside;
    activity_capture_end(L);
    status = queue_capture_end(cuda_backend.state, graph->capture, &graph->graph);
    if (collecting)
        lua_gc(L, LUA_GCRESTART);
    if (outcome != LUA_OK)
        lua_error(L);
    raise_unless_ok(L, status);
    return operations;
}

int cuda_graph(lua_State *L) {
    if (!lua_isfunction(L, BODY) && !resource_test(L, BODY, NULL))
        raise_error(L, "cuda.graph takes a function, not %s", value_text(L, BODY));
    lua_settop(L, BODY);
    devices_use(L, &cuda_backend);
    activity_block(L, &cuda_backend, "cuda.graph");
    Graph *graph = resource_new(L, &graph_class, &cuda_backend);
    raise_unless_ok(L, queue_create_for_capture(cuda_backend.state, &graph->capture));
    graph->resource.release_waits = true;
    resource_open(&graph->resource);
    if (capture(L, graph) == 0)
        raise_error(L, "the function given to cuda.graph enqueued nothing");
    raise_unless_ok(L, CU(GraphUpload, graph->graph, graph->capture->stream));
    raise_unless_ok(L, CU(StreamSynchronize, graph->capture->stream));
    lua_settop(L, GRAPH);
    return 1;
}
