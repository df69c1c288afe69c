/* The simulated card's streams, events and graphs, on a clock that costs no real time. A kernel
 * named spin lasts its first argument's cycles, and one named fault loses the context. */
#include "bindings/base/clock.h"
#include "bindings/base/element_math.h"
#include "bindings/cuda/dry/dry_module.h"
#include "tests/support/sim.h"
#include "tests/support/sim_cupti.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define LAUNCH_MICROS 0.5
#define STAMP_MICROS 2.2
#define HELD_MICROS 1000.0 /* by which a stream that the gate does not hold is ahead */
#define CYCLES_PER_MICRO 2000.0

struct CUstream_st {
    int number;
    double busy_until;
    bool capturing, blocking;
    CUstream next;
};

struct CUevent_st {
    double at;
    bool captured;
};

/* A graph, instantiated or not, is its length. */
struct CUgraph_st {
    double micros;
};

static struct CUstream_st per_thread = {.number = -1, .blocking = true};
static struct CUstream_st legacy = {.next = &per_thread};
static CUstream streams = &legacy;
static double context_waits_until;
static double abandoned_until; /* the end of the work of streams that were destroyed */
static int streams_made;
static double skipped, launches, wander; /* `skipped` is time that waits did not really take */
static _Atomic uint32_t *gate;
static uint32_t gate_value;
static double shut_at;
static _Atomic double capped_until;
static Bits draws;
static CUresult lost;

typedef struct {
    double micros;
    bool is_due;
} Late;

static Late late;

void sim_restart_clock(void) {
    capped_until = clock_now() + sim.capped_s;
    launches = 0;
}

static double normal(void) {
    double u = (double)(random_bits(1, draws++) >> 11) * 0x1p-53;
    double v = (double)(random_bits(1, draws++) >> 11) * 0x1p-53;
    return sqrt(-2 * log(1 - u)) * cos(2 * M_PI * v);
}

static bool gate_is_shut(void) {
    return gate && atomic_load(gate) < gate_value;
}

/* Behind a shut gate the host's time does not pass for the device. */
static double now(void) {
    return gate_is_shut() ? shut_at : clock_now() * 1e6 + skipped;
}

static CUstream resolve(CUstream stream) {
    if (stream == CU_STREAM_PER_THREAD)
        return &per_thread;
    return !stream || stream == CU_STREAM_LEGACY ? &legacy : stream;
}

/* The legacy stream waits for every blocking stream, and they wait for it. */
static double ready_at(CUstream stream) {
    double at = fmax(fmax(stream->busy_until, now()), context_waits_until);
    for (CUstream other = streams; other; other = other->next) {
        bool waits = stream == &legacy ? other->blocking : stream->blocking && other == &legacy;
        if (waits && !other->capturing)
            at = fmax(at, other->busy_until);
    }
    return at;
}

static bool breaks_capture(CUstream stream) {
    for (CUstream other = streams; other && stream == &legacy; other = other->next) {
        if (other->blocking && other->capturing)
            return true;
    }
    return false;
}

bool sim_spend(CUstream stream, double micros) {
    stream = resolve(stream);
    stream->busy_until = (stream->capturing ? stream->busy_until : ready_at(stream)) + micros;
    return !stream->capturing;
}

bool sim_run(CUstream stream, const char *name, double micros) {
    stream = resolve(stream);
    if (!sim_spend(stream, micros))
        return false;
    sim_trace(name, stream->number, stream->busy_until - micros, stream->busy_until);
    return true;
}

CUresult sim_wait(CUstream only) {
    while (gate_is_shut())
        usleep(100);
    gate = NULL;
    for (CUstream stream = streams; stream; stream = stream->next) {
        if ((!only || stream == resolve(only)) && !stream->capturing)
            skipped += fmax(stream->busy_until - now(), 0);
    }
    if (!only)
        skipped += fmax(abandoned_until - now(), 0);
    return lost;
}

static CUresult wait_all(void) {
    CUresult result = sim_wait(NULL);
    late.is_due = late.micros > 0;
    return result;
}

void sim_launch_late(double micros) {
    late = (Late){micros, false};
}

/* The thread is as late as the runner's next kernel or join. */
static void launch_if_due(void) {
    if (!late.is_due)
        return;
    double start = ready_at(&legacy) + 2 * LAUNCH_MICROS;
    abandoned_until = fmax(abandoned_until, start + late.micros);
    sim_trace("_Z7foreignv", -2, start, start + late.micros);
    late = (Late){0};
}

double sim_clock_share(void) {
    return clock_now() < capped_until ? 0.8 : 1;
}

static double speed_factor(void) {
    double keep = sim.wander > 0 ? exp(-1 / sim.wander_calls) : 0;
    wander = launches == 0 ? normal() : keep * wander + sqrt(1 - keep * keep) * normal();
    double ramp = sim.ramp > 0 ? sim.ramp * exp(-launches / sim.ramp_calls) : 0;
    return (1 + sim.wander * wander + ramp + sim.slope * launches++) / sim_clock_share();
}

CUresult sim_launch_foreign(CUstream stream, double micros) {
    if (breaks_capture(resolve(stream)))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (sim_run(stream, "_Z7foreignv", LAUNCH_MICROS + micros))
        sim_log_add("foreign", resolve(stream)->number);
    return CUDA_SUCCESS;
}

static CUresult launch(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                       unsigned by, unsigned bz, unsigned shared, CUstream stream, void **arguments,
                       void **extra) {
    const char *name = dry_function_name(function);
    double micros = LAUNCH_MICROS;
    if (strstr(name, "spin"))
        micros += (double)*(long long *)arguments[0] / CYCLES_PER_MICRO * speed_factor();
    if (strcmp(name, "gpubench_pause") == 0)
        micros += *(unsigned *)arguments[0] / CYCLES_PER_MICRO;
    if (!resolve(stream)->capturing)
        micros += sim_run_captured(function, arguments);
    if (strstr(name, "fault"))
        lost = CUDA_ERROR_ILLEGAL_ADDRESS;
    sim_next_kernel = (KernelRecord){.grid = {(int)gx, (int)gy, (int)gz},
                                     .block = {(int)bx, (int)by, (int)bz},
                                     .registers = 16,
                                     .dynamic_shared = (int)shared};
    if (!sim_run(stream, name, micros))
        return CUDA_SUCCESS;
    sim_log_add(name, resolve(stream)->number);
    sim_run_builtin(name, arguments);
    launch_if_due();
    return sim.blocks && strstr(name, "spin") ? sim_wait(stream) : CUDA_SUCCESS;
}

static CUresult hold(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
    sim_log_add("hold", resolve(stream)->number);
    shut_at = now();
    sim_spend(stream, HELD_MICROS);
    gate = (_Atomic uint32_t *)(uintptr_t)address;
    gate_value = value;
    return CUDA_SUCCESS;
}

static void *make(size_t size) {
    void *object = calloc(1, size);
    if (!object)
        abort();
    sim_count(1);
    return object;
}

static CUresult destroy(void *object) {
    sim_count(-1);
    free(object);
    return CUDA_SUCCESS;
}

static CUresult create_stream(CUstream *stream, unsigned flags) {
    *stream = make(sizeof **stream);
    (*stream)->number = ++streams_made;
    (*stream)->blocking = flags == CU_STREAM_DEFAULT;
    (*stream)->next = streams;
    streams = *stream;
    return CUDA_SUCCESS;
}

static CUresult destroy_stream(CUstream stream) {
    CUstream *link = &streams;
    while (*link && *link != stream)
        link = &(*link)->next;
    *link = stream->next;
    abandoned_until = fmax(abandoned_until, stream->busy_until);
    return destroy(stream);
}

static CUresult create_event(CUevent *event, unsigned flags) {
    *event = make(sizeof **event);
    return CUDA_SUCCESS;
}

static CUresult destroy_event(CUevent event) {
    return destroy(event);
}

static CUresult record(CUevent event, CUstream stream) {
    stream = resolve(stream);
    if (sim_spend(stream, 0))
        sim_log_add("event", stream->number);
    *event = (struct CUevent_st){stream->busy_until, stream->capturing};
    return CUDA_SUCCESS;
}

static CUresult wait_event(CUstream stream, CUevent event, unsigned flags) {
    stream = resolve(stream);
    bool joins_capture = event->captured && !stream->capturing;
    stream->busy_until = joins_capture ? event->at : fmax(stream->busy_until, event->at);
    stream->capturing |= joins_capture;
    return CUDA_SUCCESS;
}

static CUresult record_context(CUcontext context, CUevent event) {
    launch_if_due();
    *event = (struct CUevent_st){.at = abandoned_until};
    for (CUstream stream = streams; stream; stream = stream->next)
        event->at = fmax(event->at, stream->busy_until);
    return CUDA_SUCCESS;
}

static CUresult hold_context(CUcontext context, CUevent event) {
    context_waits_until = event->at;
    return CUDA_SUCCESS;
}

static CUresult synchronize_event(CUevent event) {
    return sim_wait(NULL);
}

/* Under SIM_TICK, in nanoseconds, the clock has steps, and a gate opens as one begins. */
static CUresult elapsed(float *milliseconds, CUevent start, CUevent stop) {
    double from = start->at - shut_at,
           to = stop->at - shut_at + STAMP_MICROS + sim.noise * normal();
    const char *nanos = getenv("SIM_TICK");
    double tick = nanos ? strtod(nanos, NULL) / 1e3 : 0;
    double micros = tick > 0 ? tick * (floor(to / tick) - floor(from / tick)) : to - from;
    *milliseconds = (float)(micros / 1e3);
    return lost;
}

static CUresult begin_capture(CUstream stream, CUstreamCaptureMode mode) {
    if (resolve(stream) == &legacy)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    stream->capturing = true;
    stream->busy_until = 0;
    return CUDA_SUCCESS;
}

static CUresult end_capture(CUstream leader, CUgraph *graph) {
    *graph = make(sizeof **graph);
    (*graph)->micros = leader->busy_until;
    for (CUstream stream = streams; stream; stream = stream->next)
        stream->capturing = false;
    return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec *instance, CUgraph graph, unsigned long long flags) {
    *instance = memcpy(make(sizeof *graph), graph, sizeof *graph);
    return CUDA_SUCCESS;
}

static CUresult launch_graph(CUgraphExec instance, CUstream stream) {
    sim_next_kernel = (KernelRecord){.graph_node = 1};
    sim_run(stream, "graph", ((CUgraph)instance)->micros);
    return CUDA_SUCCESS;
}

/* Its graphs have no nodes to take apart, like those of foreign code. */
static CUresult clone_graph(CUgraph *clone, CUgraph graph) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult destroy_graph(CUgraph graph) {
    return destroy(graph);
}

static CUresult destroy_instance(CUgraphExec instance) {
    return destroy(instance);
}

/* NOLINTEND(misc-unused-parameters) */

void sim_install_clock(void) {
    cu.CtxSynchronize = wait_all;
    cu.CtxRecordEvent = record_context;
    cu.CtxWaitEvent = hold_context;
    cu.LaunchKernel = launch;
    cu.StreamCreate = create_stream;
    cu.StreamDestroy = destroy_stream;
    cu.StreamSynchronize = sim_wait;
    cu.StreamWaitEvent = wait_event;
    cu.StreamWaitValue32 = hold;
    cu.StreamBeginCapture = begin_capture;
    cu.StreamEndCapture = end_capture;
    cu.EventCreate = create_event;
    cu.EventDestroy = destroy_event;
    cu.EventRecord = record;
    cu.EventSynchronize = synchronize_event;
    cu.EventElapsedTime = elapsed;
    cu.GraphInstantiateWithFlags = instantiate;
    cu.GraphLaunch = launch_graph;
    cu.GraphClone = clone_graph;
    cu.GraphDestroy = destroy_graph;
    cu.GraphExecDestroy = destroy_instance;
}
