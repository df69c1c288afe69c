/* The simulated card's streams, events and graphs, on a clock that costs no real time. A kernel
 * named spin lasts its first argument's cycles, and one named fault loses the context. */
#include "bindings/base/clock.h"
#include "bindings/base/element_math.h"
#include "bindings/cuda/dry/dry.h"
#include "tests/support/sim.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define LAUNCH_MICROS 0.5
#define STAMP_MICROS 2.2
#define CYCLES_PER_MICRO 2000.0

struct CUstream_st {
    int number;
    double busy_until;
    bool capturing;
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

static CUstream streams;
static int streams_made;
static double skipped, launches, wander; /* `skipped` is time that waits did not really take */
static _Atomic uint32_t *gate;
static uint32_t gate_value;
static double shut_at;
static Bits draws;
static CUresult lost;

void sim_restart_clock(void) {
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

bool sim_spend(CUstream stream, double micros) {
    stream->busy_until =
        (stream->capturing ? stream->busy_until : fmax(stream->busy_until, now())) + micros;
    return !stream->capturing;
}

CUresult sim_wait(CUstream only) {
    while (gate_is_shut())
        usleep(100);
    gate = NULL;
    for (CUstream stream = streams; stream; stream = stream->next) {
        if ((!only || stream == only) && !stream->capturing)
            skipped += fmax(stream->busy_until - now(), 0);
    }
    return lost;
}

static CUresult wait_all(void) {
    return sim_wait(NULL);
}

static double speed_factor(void) {
    double keep = sim.wander > 0 ? exp(-1 / sim.wander_calls) : 0;
    wander = launches == 0 ? normal() : keep * wander + sqrt(1 - keep * keep) * normal();
    double ramp = sim.ramp > 0 ? sim.ramp * exp(-launches / sim.ramp_calls) : 0;
    return 1 + sim.wander * wander + ramp + sim.slope * launches++;
}

static CUresult launch(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                       unsigned by, unsigned bz, unsigned shared, CUstream stream, void **arguments,
                       void **extra) {
    const char *name = dry_function_name(function);
    double micros = LAUNCH_MICROS;
    if (strstr(name, "spin"))
        micros += (double)*(long long *)arguments[0] / CYCLES_PER_MICRO * speed_factor();
    if (strstr(name, "fault"))
        lost = CUDA_ERROR_ILLEGAL_ADDRESS;
    if (!sim_spend(stream, micros))
        return CUDA_SUCCESS;
    sim_log_add(name, stream->number);
    sim_run_builtin(name, arguments);
    return sim.blocks && strstr(name, "spin") ? sim_wait(stream) : CUDA_SUCCESS;
}

static CUresult hold(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
    sim_log_add("hold", stream->number);
    shut_at = now();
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
    (*stream)->next = streams;
    streams = *stream;
    return CUDA_SUCCESS;
}

static CUresult destroy_stream(CUstream stream) {
    CUstream *link = &streams;
    while (*link && *link != stream)
        link = &(*link)->next;
    *link = stream->next;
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
    if (sim_spend(stream, 0))
        sim_log_add("event", stream->number);
    *event = (struct CUevent_st){stream->busy_until, stream->capturing};
    return CUDA_SUCCESS;
}

static CUresult wait_event(CUstream stream, CUevent event, unsigned flags) {
    bool joins_capture = event->captured && !stream->capturing;
    stream->busy_until = joins_capture ? event->at : fmax(stream->busy_until, event->at);
    stream->capturing |= joins_capture;
    return CUDA_SUCCESS;
}

static CUresult synchronize_event(CUevent event) {
    return sim_wait(NULL);
}

static CUresult elapsed(float *milliseconds, CUevent start, CUevent stop) {
    *milliseconds = (float)((stop->at - start->at + STAMP_MICROS + sim.noise * normal()) / 1e3);
    return lost;
}

static CUresult begin_capture(CUstream stream, CUstreamCaptureMode mode) {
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
    sim_spend(stream, ((CUgraph)instance)->micros);
    return CUDA_SUCCESS;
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
    cu.GraphDestroy = destroy_graph;
    cu.GraphExecDestroy = destroy_instance;
}
