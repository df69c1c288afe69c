#include "runner/modules/profiler.h"

#include "bindings/lua/apis.h"
#include "bindings/lua/raise.h"

static const char *const kinds[] = {"counter", "ratio", "throughput", NULL};

/* The first API has the profiler, and numbers the devices. */
static const Profiler *profiler(void) {
    return apis[0]->backend->profiler;
}

static int push_problem(lua_State *L) {
    lua_pushnil(L);
    lua_pushstring(L, status_message());
    return 2;
}

static int push_text(lua_State *L, Status status, const char *text) {
    if (status != STATUS_OK)
        return push_problem(L);
    lua_pushstring(L, text);
    return 1;
}

static int push_names(lua_State *L, Status status, MetricNames names) {
    if (status != STATUS_OK)
        return push_problem(L);
    lua_createtable(L, (int)names.count, 0);
    for (size_t i = 0; i < names.count; i++) {
        lua_pushstring(L, names.items[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int chip_of(lua_State *L) {
    const char *chip = NULL;
    Status status = profiler()->catalog->chip_of((int)luaL_checkinteger(L, 1), &chip);
    return push_text(L, status, chip);
}

static int list_chips(lua_State *L) {
    MetricNames chips = {0};
    Status status = profiler()->catalog->chips(&chips);
    return push_names(L, status, chips);
}

static int open_chip(lua_State *L) {
    const char *chip = luaL_checkstring(L, 1);
    return push_text(L, profiler()->catalog->open(chip), chip);
}

static int list_metrics(lua_State *L) {
    MetricNames metrics = {0};
    Status status = profiler()->catalog->metrics(luaL_checkoption(L, 1, NULL, kinds), &metrics);
    return push_names(L, status, metrics);
}

static int list_endings(lua_State *L) {
    MetricNames endings = {0};
    MetricKind kind = luaL_checkoption(L, 1, NULL, kinds);
    Status status = profiler()->catalog->endings(kind, luaL_checkstring(L, 2), &endings);
    return push_names(L, status, endings);
}

static int describe(lua_State *L) {
    const char *description = NULL;
    Status status = profiler()->catalog->describe(luaL_checkstring(L, 1), &description);
    return push_text(L, status, description);
}

/* A missing driver is ignored here, since the case reports it. */
static int prepare(lua_State *L) {
    (void)L;
    profiler()->prepare();
    return 0;
}

static int release_counters(lua_State *L) {
    (void)L;
    profiler()->release_counters();
    return 0;
}

static int open_sampler(lua_State *L) {
    Status status = profiler()->sampler->open(apis[0]->backend->state);
    lua_pushstring(L, status == STATUS_OK ? NULL : status_message());
    return 1;
}

#define DISASSEMBLY "gpubench.disassembly"

static int close_disassembly(lua_State *L) {
    Disassembly **job = luaL_checkudata(L, 1, DISASSEMBLY);
    profiler()->sampler->disassembly_close(*job);
    *job = NULL;
    return 0;
}

static int read_disassembly(lua_State *L) {
    Disassembly **job = luaL_checkudata(L, 1, DISASSEMBLY);
    luaL_argcheck(L, *job, 1, "it is closed");
    const char *text = NULL;
    Status status = profiler()->sampler->disassembly_read(*job, &text);
    return push_text(L, status, text);
}

static int disassemble(lua_State *L) {
    static const luaL_Reg methods[] = {{"read", read_disassembly},
                                       {"close", close_disassembly},
                                       {"__gc", close_disassembly},
                                       {NULL, NULL}};
    uint64_t module = (uint64_t)luaL_checkinteger(L, 1);
    const char *symbol = luaL_checkstring(L, 2);
    Disassembly **job = lua_newuserdatauv(L, sizeof(Disassembly *), 0);
    *job = NULL;
    if (luaL_newmetatable(L, DISASSEMBLY)) {
        luaL_setfuncs(L, methods, 0);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    Status status = profiler()->sampler->disassemble(module, symbol, job);
    return status == STATUS_OK ? 1 : push_problem(L);
}

int profiler_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"chip_of", chip_of},
                                         {"chips", list_chips},
                                         {"open", open_chip},
                                         {"metrics", list_metrics},
                                         {"endings", list_endings},
                                         {"describe", describe},
                                         {"prepare", prepare},
                                         {"open_sampler", open_sampler},
                                         {"disassemble", disassemble},
                                         {"release_counters", release_counters},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
