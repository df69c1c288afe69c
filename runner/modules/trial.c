#include "runner/modules/trial.h"

#include "bindings/base/clock.h"
#include "bindings/base/telemetry.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/json_value.h"
#include "runner/timing/measure.h"
#include "runner/timing/method.h"

#include <nvtx3/nvToolsExt.h>

/* Stack slots of trial.run. A script's error waits in FAILURE while the loop unwinds. */
enum { PLAN = 1, HANDLER, RUN, RESET, CHECK, FAILURE };

/* repeat_calls(function, count), so that many calls share one protected entry. */
static int repeat_calls(lua_State *L) {
    for (lua_Integer left = lua_tointeger(L, 2); left > 1; left--) {
        lua_pushvalue(L, 1);
        lua_call(L, 0, 0);
    }
    lua_settop(L, 1);
    lua_call(L, 0, 1);
    return 1;
}

/* Leaves the last call's result on the stack, or else fails. */
static Status call_function(lua_State *L, int slot, size_t calls) {
    lua_settop(L, FAILURE);
    lua_pushcfunction(L, repeat_calls);
    lua_pushvalue(L, slot);
    lua_pushinteger(L, (lua_Integer)calls);
    if (lua_pcall(L, 2, 1, HANDLER) == LUA_OK)
        return STATUS_OK;
    lua_replace(L, FAILURE);
    return STATUS_FAILED;
}

static Status call_slot(lua_State *L, int slot, size_t calls) {
    Resource *work = lua_touserdata(L, slot);
    if (!work)
        return call_function(L, slot, calls);
    for (size_t i = 0; i < calls; i++)
        TRY(work->class->call(work, NULL));
    return STATUS_OK;
}

static Status run(void *context, size_t calls, double *seconds) {
    lua_State *L = context;
    buffer_set_poison(false);
    Status status = call_slot(L, RUN, calls);
    buffer_set_poison(true);
    if (status != STATUS_OK || !seconds)
        return status;
    if (lua_type(L, -1) != LUA_TNUMBER)
        return status_failed("under the manual clock run must return its seconds, not %s",
                             luaL_typename(L, -1));
    *seconds = lua_tonumber(L, -1);
    if (!(*seconds >= 0 && isfinite(*seconds)))
        return status_failed("under the manual clock run must return its seconds, not %g",
                             *seconds);
    return STATUS_OK;
}

static Status reset(void *context) {
    TRY(call_slot(context, RESET, 1));
    return devices_wait();
}

/* Under --once the call stands in a named range, which a profiler can pick. */
static Status call_first(const Work *work, const char *range, MeasureRequest *request) {
    double seconds = 0;
    TRY(devices_wait());
    TRY(work_reset(work));
    if (range)
        nvtxRangePushA(range);
    activity_begin(NULL);
    double start = clock_now();
    Status status = work->run(work->context, 1, request->clock == MEASURE_MANUAL ? &seconds : NULL);
    request->first_call_seconds = clock_now() - start;
    request->first_call = activity;
    if (status == STATUS_OK)
        status = devices_wait();
    if (range)
        nvtxRangePop();
    TRY(status);
    return request->clock == MEASURE_GPU ? method_choose(&request->first_call, &(Method){0})
                                         : STATUS_OK;
}

static json_t *describe_time(const Measurement *m) {
    json_t *quantiles = json_array();
    for (size_t i = 0; i < MEASURE_QUANTILES; i++)
        json_array_append_new(quantiles, json_real(m->quantiles[i]));
    return json_pack("{s:f,s:f,s:f,s:f,s:o,s:I,s:s,s:b,s:b}", "estimate", m->estimate, "half_width",
                     m->half_width, "stdev", m->stdev, "offset", m->offset, "quantiles", quantiles,
                     "samples", (json_int_t)m->samples, "stop", m->stop, "precise", m->precise,
                     "drifting", m->drifting);
}

static void push_measurement(lua_State *L, const Measurement *measurement, const Backend *backend) {
    json_t *value = json_value_anchor(L, describe_time(measurement));
    if (backend && json_object_set_new(value, "telemetry", json_object()) == 0)
        telemetry_read(measurement->elapsed, json_object_get(value, "telemetry"));
    json_value_push(L, value);
    json_value_drop(L, -2);
    lua_pushstring(L, measurement->ungated[0] ? measurement->ungated : NULL);
    lua_setfield(L, -2, "ungated");
}

static void raise_failure(lua_State *L, Status status) {
    if (status == STATUS_OK)
        return;
    if (lua_isnil(L, FAILURE))
        raise_push(L, status);
    else
        lua_pushvalue(L, FAILURE);
    lua_error(L);
}

static MeasureRequest read_request(lua_State *L) {
    static const char *const clocks[] = {"gpu", "host", "manual", NULL};
    return (MeasureRequest){
        .clock = option_choice(L, PLAN, "clock", clocks),
        .cold = option_boolean(L, PLAN, "cold"),
        .precision = option_number(L, PLAN, "precision", 0),
        .min_time = option_number(L, PLAN, "min_time", 0),
        .max_time = option_number(L, PLAN, "max_time", 0),
        .seed = (Bits)option_integer(L, PLAN, "seed", LUA_MININTEGER, LUA_MAXINTEGER, 0),
    };
}

static int run_trial(lua_State *L) {
    lua_settop(L, HANDLER);
    option_push(L, PLAN, "run");
    bool resets = option_push(L, PLAN, "reset"), checks = option_push(L, PLAN, "check");
    lua_pushnil(L);
    MeasureRequest request = read_request(L);
    Work work = {run, resets ? reset : NULL, devices_wait, L};
    raise_failure(L, call_first(&work, option_string(L, PLAN, "range"), &request));
    if (checks) {
        raise_failure(L, call_function(L, CHECK, 1));
        raise_failure(L, devices_wait());
    }
    const Backend *backend =
        request.first_call.backend ? request.first_call.backend : request.first_call.touched;
    if (option_boolean(L, PLAN, "timed")) {
        Measurement measurement;
        raise_failure(L, measure(&work, &request, &measurement));
        push_measurement(L, &measurement, backend);
    } else {
        lua_newtable(L);
    }
    lua_pushstring(L, backend ? backend->name : "host");
    lua_setfield(L, -2, "backend");
    lua_pushboolean(L, request.first_call.backend != NULL);
    lua_setfield(L, -2, "uses_device");
    lua_pushboolean(L, request.first_call.uses_host_memory);
    lua_setfield(L, -2, "uses_host_memory");
    return 1;
}

static int is_replayable(lua_State *L) {
    const Resource *resource = resource_test(L, 1, NULL);
    lua_pushboolean(L, resource && resource->class->call);
    return 1;
}

int trial_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"run", run_trial}, {"is_replayable", is_replayable}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
