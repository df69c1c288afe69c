#include "runner/library/gpubench.h"

#include "bindings/cuda/device/device.h"
#include "bindings/lua/facts.h"
#include "runner/runner.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* NVRTC replaces the handlers of these while it compiles. It puts them back with signal(), which
 * loses flags such as SA_SIGINFO and adds SA_RESTART. */
static const int disturbed_signals[] = {SIGINT, SIGTERM, SIGXFSZ};
enum { DISTURBED_SIGNALS = sizeof disturbed_signals / sizeof *disturbed_signals };

typedef struct {
    const GpubenchCase *request;
    char *record;
} Call;

static void set_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void push_request(lua_State *L, const GpubenchCase *request) {
    Facts numbers = {0};
    facts_integer(&numbers, "device", request->device);
    facts_integer(&numbers, "seed", request->seed);
    facts_number(&numbers, "precision", request->precision);
    facts_number(&numbers, "min_time", request->min_time);
    facts_number(&numbers, "max_time", request->max_time);
    facts_push(L, &numbers);
    set_text(L, "script", request->script);
    set_text(L, "benchmark", request->benchmark);
    set_text(L, "params", request->params);
}

/* The module turns every failure into a record, and closes the devices. */
static int measure_in_lua(lua_State *L) {
    Call *call = lua_touserdata(L, 1);
    runner_push_module(L, "worker.in_process");
    push_request(L, call->request);
    lua_call(L, 1, 1);
    call->record = strdup(lua_tostring(L, -1));
    return 0;
}

char *gpubench_measure(const GpubenchCase *request) {
    Call call = {.request = request};
    struct sigaction actions[DISTURBED_SIGNALS];
    for (size_t i = 0; i < DISTURBED_SIGNALS; i++)
        sigaction(disturbed_signals[i], NULL, &actions[i]);
    cuda_backend.state->borrowed = (Borrowed){request->cuda_context, request->cuda_stream};
    runner_call(measure_in_lua, &call);
    cuda_backend.state->borrowed = (Borrowed){0};
    for (size_t i = 0; i < DISTURBED_SIGNALS; i++)
        sigaction(disturbed_signals[i], &actions[i], NULL);
    status_clear();
    return call.record;
}

void gpubench_free(char *record) {
    free(record);
}
