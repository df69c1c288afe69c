#include "runner/modules/trial.h"

#include "bindings/lua/devices.h"
#include "bindings/lua/facts.h"
#include "bindings/lua/json/json.h"
#include "bindings/lua/kernel/launches.h"
#include "bindings/lua/scope.h"
#include "runner/core/sensors/telemetry.h"
#include "runner/core/timing/recovery.h"
#include "runner/core/verify/traffic.h"
#include "runner/modules/trial_cost.h"
#include "runner/modules/trial_explain.h"
#include "runner/modules/trial_work.h"

#include <nvtx3/nvToolsExt.h>

static Status run_first(void *context, size_t calls, double *seconds) {
    Trial *trial = context;
    if (trial->range) {
        /* ncu reads a "/" in a range's name as nesting, so the outer one is the one to ask for. */
        nvtxRangePushA("gpubench");
        nvtxRangePushA(trial->range);
        trial->in_range = true;
    }
    launches_begin(state_of(trial->L));
    Status status = trial_run(trial, calls, seconds);
    launches_end(state_of(trial->L));
    return status;
}

static Status look_later(void *context) {
    (void)context;
    return STATUS_OK;
}

/* The NVTX range leaves out `reset` and the verifier, and lasts until the devices have finished. */
static Status call_first(const Meter *meter, const Work *own, MeasureClock clock,
                         FirstCall *first) {
    const Trial *trial = own->context;
    Work work = *own;
    Inspector unhurried = own->inspector ? *own->inspector : (Inspector){0};
    unhurried.after_run = look_later;
    work.run = run_first;
    work.inspector = own->inspector ? &unhurried : NULL;
    Status status = measure_first_call(meter, &work, clock, first);
    for (int open = trial->in_range ? 2 : 0; open > 0; open--)
        nvtxRangePop();
    TRY(status);
    if (!own->inspector)
        return STATUS_OK;
    TRY(own->inspector->after_run(own->inspector->context));
    return verifier_survey(trial->verifier, meter, clock);
}

static void push_quantiles(lua_State *L, const Measurement *measurement) {
    lua_createtable(L, MEASURE_QUANTILES, 0);
    for (int i = 0; i < MEASURE_QUANTILES; i++) {
        lua_pushnumber(L, measurement->quantiles[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

/* Leaves nil where there are no readings. */
static void push_telemetry(lua_State *L, double seconds) {
    Facts readings = {0}, throttle = {0};
    if (!telemetry_read(seconds, &readings, &throttle)) {
        lua_pushnil(L);
        return;
    }
    facts_push(L, &readings);
    facts_push(L, &throttle);
    luaL_setmetatable(L, JSON_ARRAY_TYPE);
    lua_setfield(L, -2, "throttle");
}

static void add_audit(Facts *time, const Measurement *measurement) {
    const Audit *audit = &measurement->audit;
    facts_flag(time, "on_host", measurement->on_host);
    if (audit->busy > 0)
        facts_number(time, "busy", audit->busy);
    if (audit->unseen > 0)
        facts_number(time, "unseen", audit->unseen);
    if (audit->untraced[0])
        facts_text(time, "untraced", "%s", audit->untraced);
}

static void push_measurement(lua_State *L, const Measurement *measurement, const Backend *backend) {
    Facts time = {0};
    facts_number(&time, "estimate", measurement->estimate);
    facts_number(&time, "half_width", measurement->half_width);
    facts_number(&time, "stdev", measurement->stdev);
    facts_number(&time, "offset", measurement->offset);
    if (measurement->resolution.tick > 0)
        facts_number(&time, "tick", measurement->resolution.tick);
    if (measurement->resolution.seconds > 0)
        facts_number(&time, "resolution", measurement->resolution.seconds);
    if (measurement->issuing > 0)
        facts_number(&time, "issuing", measurement->issuing);
    facts_flag(&time, "got_stuck", strcmp(measurement->ungated, SAMPLE_STUCK) == 0);
    facts_integer(&time, "samples", (long long)measurement->samples);
    facts_text(&time, "stop", "%s", measurement->stop);
    facts_flag(&time, "precise", measurement->precise);
    facts_flag(&time, "drifting", measurement->drifting);
    add_audit(&time, measurement);
    facts_push(L, &time);
    push_quantiles(L, measurement);
    lua_setfield(L, -2, "quantiles");
    if (backend) {
        push_telemetry(L, measurement->elapsed);
        lua_setfield(L, -2, "telemetry");
    }
    lua_pushstring(L, measurement->ungated[0] ? measurement->ungated : NULL);
    lua_setfield(L, -2, "ungated");
}

static const Backend *backend_of(const FirstCall *first) {
    return first->activity.backend ? first->activity.backend : first->activity.touched;
}

static int step_first(lua_State *L) {
    Instruments *instruments = trial_instruments(L);
    Trial trial;
    Work work = trial_work(L, &trial);
    FirstCall *first = &instruments->first;
    if (trial.verifier)
        verifier_attach(trial.verifier, &work);
    trial_raise(L, call_first(&instruments->meter, &work, trial_request(L).clock, first));
    Facts seen = {0};
    facts_text(&seen, "backend", "%s", backend_of(first) ? backend_of(first)->name : "host");
    facts_flag(&seen, "uses_device", first->activity.backend != NULL);
    const Backend *used = first->activity.backend;
    facts_flag(&seen, "is_foreign", used && used->tracer && first->activity.foreign_calls > 0);
    facts_flag(&seen, "uses_host_memory", first->activity.uses_host_memory);
    facts_push(L, &seen);
    return 1;
}

static void rest_after_cap(Instruments *instruments) {
    const Host *host = &instruments->meter.host;
    if (telemetry_follows_cap(host_now(host) - instruments->case_began))
        host->sleep(host->context, RECOVERY_SECONDS);
    instruments->case_began = host_now(host);
}

static int step_measure(lua_State *L) {
    Instruments *instruments = trial_instruments(L);
    Trial trial;
    Work work = trial_work(L, &trial);
    MeasureRequest request = trial_request(L);
    Measurement *result = &instruments->latest;
    request.kept = &instruments->readings;
    if (trial.verifier)
        verifier_attach(trial.verifier, &work);
    if (trial.verifier && option_boolean(L, PLAN, "is_steady"))
        trial_raise(L, traffic_written_share(trial.verifier, option_number(L, PLAN, "bytes", 0),
                                             &request.dirty));
    trial_raise(L, devices_wait(&state_of(L)->devices));
    if (backend_of(&instruments->first) && !request.is_rough)
        rest_after_cap(instruments);
    trial_raise(L, measure(&instruments->meter, &work, &instruments->first, &request, result));
    push_measurement(L, result, backend_of(&instruments->first));
    return 1;
}

static int step_conclude(lua_State *L) {
    const Instruments *instruments = trial_instruments(L);
    Trial trial;
    Work work = trial_work(L, &trial);
    luaL_argcheck(L, trial.verifier, PLAN, "it has no verifier");
    verifier_attach(trial.verifier, &work);
    trial_raise(L, devices_wait(&state_of(L)->devices));
    trial_raise(L, verifier_conclude(trial.verifier, &instruments->first, &instruments->latest));
    return 0;
}

static int readings(lua_State *L) {
    const Series *kept = &trial_instruments(L)->readings;
    lua_createtable(L, (int)kept->count, 0);
    for (size_t i = 0; i < kept->count; i++) {
        lua_pushnumber(L, kept->values[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int is_replayable(lua_State *L) {
    const Resource *resource = resource_test(L, 1, NULL);
    lua_pushboolean(L, resource && resource->class->call);
    return 1;
}

static int close_instruments(lua_State *L) {
    Instruments *instruments = lua_touserdata(L, 1);
    watchdog_close(&instruments->watchdog);
    series_free(&instruments->readings);
    return 0;
}

static void push_instruments(lua_State *L) {
    Instruments *instruments = lua_newuserdatauv(L, sizeof *instruments, 0);
    *instruments = (Instruments){0};
    watchdog_init(&instruments->watchdog);
    Host host = host_real(&instruments->watchdog);
    /* Making a context raises the card's clocks too, and a worker does that first. */
    instruments->meter = (Meter){.host = host, .last_busy = host_now(&host)};
    lua_newtable(L);
    lua_pushcfunction(L, close_instruments);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
}

int trial_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"first", step_first},
                                         {"measure", step_measure},
                                         {"readings", readings},
                                         {"loop", trial_loop},
                                         {"energy", trial_energy},
                                         {"observe", trial_observe},
                                         {"conclude", step_conclude},
                                         {"trace", trial_trace},
                                         {"count", trial_count},
                                         {"sample_warps", trial_sample_warps},
                                         {"is_replayable", is_replayable},
                                         {NULL, NULL}};
    luaL_newlibtable(L, functions);
    push_instruments(L);
    luaL_setfuncs(L, functions, 1);
    return 1;
}
