#include "runner/modules/trial_work.h"

#include "bindings/lua/activity.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/foreign/foreign.h"
#include "runner/modules/verifier.h"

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
    if (work->class->call_in_a_row)
        return work->class->call_in_a_row(work, calls);
    for (size_t i = 0; i < calls; i++)
        TRY(work->class->call(work, NULL));
    return STATUS_OK;
}

Status trial_run(void *context, size_t calls, double *seconds) {
    lua_State *L = ((Trial *)context)->L;
    BindingsState *state = state_of(L);
    const Backend *native = ((Trial *)context)->native;
    if (native)
        activity_note_foreign(&state->activity, native);
    state->buffers.in_run = true;
    Status status = call_slot(L, RUN, calls);
    state->buffers.in_run = false;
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
    TRY(call_slot(((Trial *)context)->L, RESET, 1));
    return devices_wait(&state_of(((Trial *)context)->L)->devices);
}

static Status wait_for_devices(void *context) {
    return devices_wait(&state_of(((Trial *)context)->L)->devices);
}

void trial_raise(lua_State *L, Status status) {
    if (status == STATUS_OK)
        return;
    if (lua_isnil(L, FAILURE))
        raise_push(L, status);
    else
        lua_pushvalue(L, FAILURE);
    lua_error(L);
}

bool trial_is_refused(lua_State *L, Status status) {
    if (status != STATUS_UNAVAILABLE || !lua_isnil(L, FAILURE)) {
        trial_raise(L, status);
        return false;
    }
    lua_pushnil(L);
    lua_pushstring(L, status_message());
    return true;
}

MeasureRequest trial_request(lua_State *L) {
    static const char *const clocks[] = {"gpu", "host", "manual", NULL};
    return (MeasureRequest){
        .clock = option_choice(L, PLAN, "clock", clocks),
        .cold = option_boolean(L, PLAN, "cold"),
        .precision = option_number(L, PLAN, "precision", 0),
        .finest = option_number(L, PLAN, "finest", 0),
        .min_time = option_number(L, PLAN, "min_time", 0),
        .max_time = option_number(L, PLAN, "max_time", 0),
        .brief_calls = option_number(L, PLAN, "brief_calls", 0),
        .brief_time = option_number(L, PLAN, "brief_time", 0),
        .seed = (Bits)option_integer(L, PLAN, "seed", LUA_MININTEGER, LUA_MAXINTEGER, 0),
        .is_rough = option_boolean(L, PLAN, "is_rough"),
        .cutoff = option_number(L, PLAN, "cutoff", 0),
        .expected = option_number(L, PLAN, "expected", 0),
    };
}

Instruments *trial_instruments(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(1));
}

Work trial_work(lua_State *L, Trial *trial) {
    lua_settop(L, HANDLER);
    option_push(L, PLAN, "run");
    bool resets = option_push(L, PLAN, "reset");
    lua_pushnil(L);
    *trial = (Trial){.L = L, .range = option_string(L, PLAN, "range")};
    option_push(L, PLAN, "verifier");
    trial->verifier = verifier_at(L, -1);
    lua_pop(L, 1);
    bool on_gpu_clock = trial_request(L).clock == MEASURE_GPU;
    if (on_gpu_clock && lua_isfunction(L, RUN) && option_boolean(L, PLAN, "native"))
        trial->native = foreign_use_for_native_code(L);
    return (Work){.run = trial_run,
                  .reset = resets ? reset : NULL,
                  .wait = wait_for_devices,
                  .context = trial,
                  .activity = &state_of(L)->activity};
}
