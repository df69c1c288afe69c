/* Puts the simulated card together, makes any one driver call fail, and lets scripts steer it. */
#include "tests/support/sim.h"

#include "bindings/cuda/dry/dry.h"
#include "bindings/lua/bindings.h"
#include "bindings/lua/keys.h"
#include "bindings/lua/raise.h"
#include "tests/support/sim_cupti.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SimSettings sim;

static CudaDriver inner;
static int live, calls;
static const char *failed_call;
static pthread_t main_thread;

void sim_count(int change) {
    live += change;
}

void sim_fail(int call, int result) {
    sim.fail_at = call;
    sim.fail_with = result;
    calls = 0;
}

/* A call that gives something back takes effect even as it reports failure. */
static bool always_acts(const char *name) {
    return strstr(name, "Destroy") || strstr(name, "Free") || strstr(name, "Unload") ||
           strstr(name, "Release");
}

/* No driver function takes more than twelve arguments, nor any float, so one shape forwards all. */
typedef uintptr_t Word;
typedef CUresult Any(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

static CUresult forward(const char *name, void (*function)(void), const Word w[12]) {
    bool fails = pthread_equal(pthread_self(), main_thread) && ++calls == (int)sim.fail_at;
    bool ends_capture = strcmp(name, "StreamEndCapture") == 0;
    CUresult result = CUDA_SUCCESS;
    if (!fails || ends_capture || always_acts(name))
        result = ((Any *)function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9],
                                   w[10], w[11]);
    if (!fails)
        return result;
    if (ends_capture)
        inner.GraphDestroy(*(CUgraph *)w[1]);
    failed_call = name;
    return sim.fail_with ? (CUresult)sim.fail_with : CUDA_ERROR_OPERATING_SYSTEM;
}

#define WRAPPER(name, version)                                                                     \
    static CUresult wrap_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h,    \
                                Word i, Word j, Word k, Word l) {                                  \
        return forward(#name, (void (*)(void))inner.name,                                          \
                       (Word[]){a, b, c, d, e, f, g, h, i, j, k, l});                              \
    }
CUDA_FUNCTIONS(WRAPPER)

static CudaDriver dry;

static CUresult load_module(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
    CUresult result = dry.ModuleLoadDataEx(module, image, count, options, values);
    sim_count(result == CUDA_SUCCESS);
    if (result == CUDA_SUCCESS)
        sim_sample_module(image);
    return result;
}

static CUresult unload_module(CUmodule module) {
    sim_count(-1);
    return dry.ModuleUnload(module);
}

static CUresult count_devices(int *count) {
    const char *wanted = getenv("SIM_DEVICES");
    *count = wanted ? (int)strtol(wanted, NULL, 10) : 1;
    return CUDA_SUCCESS;
}

static CUresult get_uuid(CUuuid *uuid, CUdevice device) {
    const int parts[4] = {device, 1, 0, 0};
    memcpy(uuid, parts, sizeof *uuid);
    return CUDA_SUCCESS;
}

static void require_no_handles(void) {
    if (live == 0)
        return;
    fprintf(stderr, "sim: %d handles are still live\n", live);
    _exit(99);
}

void sim_install(void) {
    dry_install(getenv("SIM_ARCH") ? getenv("SIM_ARCH") : "sm_90");
    dry = cu;
    sim_install_clock();
    sim_install_memory();
    sim_install_cupti();
    cu.ModuleLoadDataEx = load_module;
    cu.ModuleUnload = unload_module;
    cu.DeviceGetCount = count_devices;
    cu.DeviceGetUuid = get_uuid;
    sim_install_capture();
    sim_install_nvml();
    sim_install_model();
    inner = cu;
#define WRAP(name, version) cu.name = (PFN_cu##name##_v##version)(void (*)(void))wrap_##name;
    CUDA_FUNCTIONS(WRAP)
    if (getenv("SIM_OLD_DRIVER"))
        cu.CtxRecordEvent = cu.CtxWaitEvent = NULL;
    main_thread = pthread_self();
    atexit(require_no_handles);
}

/* cuda.sim(settings) replaces all settings; cuda.sim() changes none. Both give the number of live
 * handles, the calls since the last change, and the name of the call that was made to fail. */
static int steer(lua_State *L) {
    static const char *const keys[] = {
        "noise",   "wander",    "wander_calls", "ramp",     "ramp_calls",
        "slope",   "blocks",    "fail_at",      "throttle", "others",
        "drawing", "fail_with", "late_uploads", "capped_s", NULL};
    double *fields[] = {&sim.noise,        &sim.wander,  &sim.wander_calls, &sim.ramp,
                        &sim.ramp_calls,   &sim.slope,   &sim.blocks,       &sim.fail_at,
                        &sim.throttle,     &sim.others,  &sim.drawing,      &sim.fail_with,
                        &sim.late_uploads, &sim.capped_s};
    bool changes = lua_gettop(L) > 0;
    lua_pushinteger(L, live);
    lua_pushinteger(L, calls);
    lua_pushstring(L, failed_call);
    if (changes) {
        keys_check(L, 1, keys, "cuda.sim");
        for (size_t i = 0; keys[i]; i++)
            *fields[i] = option_number(L, 1, keys[i], 0);
        calls = 0;
        failed_call = NULL;
        sim_restart_clock();
        sim_log_clear();
    }
    return 3;
}

static int read_log(lua_State *L) {
    lua_pushstring(L, sim_log());
    return 1;
}

static int await_sensors(lua_State *L) {
    (void)L;
    sim_await_sensors();
    return 0;
}

static int globals_with_sim(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    lua_getfield(L, -1, "cuda");
    lua_pushcfunction(L, steer);
    lua_setfield(L, -2, "sim");
    lua_pushcfunction(L, read_log);
    lua_setfield(L, -2, "sim_log");
    lua_pushcfunction(L, await_sensors);
    lua_setfield(L, -2, "sim_await_sensors");
    lua_pushcfunction(L, sim_foreign);
    lua_setfield(L, -2, "sim_foreign");
    lua_pop(L, 1);
    return 1;
}

int sim_prepare(lua_State *L) {
    luaL_requiref(L, "gpubench.bindings", bindings_open, false);
    lua_getfield(L, -1, "globals");
    lua_pushcclosure(L, globals_with_sim, 1);
    lua_setfield(L, -2, "globals");
    return 0;
}
