#include "runner/modules/process.h"

#include "bindings/base/clock.h"
#include "bindings/system/signals.h"
#include "runner/modules/link.h"
#include "runner/modules/spawn.h"

#include <lauxlib.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static int catch_signals(lua_State *L) {
    (void)L;
    signals_catch();
    return 0;
}

static int interruption(lua_State *L) {
    if (!signals_caught())
        return 0;
    lua_pushinteger(L, signals_caught());
    return 1;
}

static int continuations(lua_State *L) {
    lua_pushinteger(L, signals_continuations());
    return 1;
}

static int cores(lua_State *L) {
    cpu_set_t allowed;
    bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    lua_pushinteger(L, is_known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    return 1;
}

static int give_way(lua_State *L) {
    (void)L;
    setpriority(PRIO_PROCESS, 0, PRIO_MAX - 1);
    return 0;
}

static int now(lua_State *L) {
    lua_pushnumber(L, clock_now());
    return 1;
}

/* The limit on one lua_State's memory. It is the upvalue of the module's functions. */
typedef struct {
    long long used, most;
    long long reserve; /* granted once the limit was hit, so that this can be reported */
    bool refused;
    lua_Alloc unlimited; /* the state's own allocator */
    void *unlimited_context;
} Heap;

enum { HEAP_RESERVE = 16 << 20 };

static void *allocate_within(void *context, void *block, size_t old_size, size_t size) {
    Heap *heap = context;
    long long growth = (long long)size - (long long)(block ? old_size : 0);
    if (size == 0) {
        free(block);
        heap->used += growth;
        return NULL;
    }
    if (growth > 0 && growth > heap->most - heap->used) {
        heap->refused = true;
        return NULL;
    }
    void *moved = realloc(block, size);
    if (moved)
        heap->used += growth;
    return moved;
}

static int limit_heap(lua_State *L) {
    Heap *heap = lua_touserdata(L, lua_upvalueindex(1));
    heap->most = luaL_checkinteger(L, 1);
    heap->used = lua_gc(L, LUA_GCCOUNT) * 1024LL;
    heap->reserve = HEAP_RESERVE;
    heap->refused = false;
    lua_setallocf(L, allocate_within, heap);
    return 0;
}

static int heap_was_full(lua_State *L) {
    Heap *heap = lua_touserdata(L, lua_upvalueindex(1));
    if (heap->refused) {
        heap->most += heap->reserve;
        heap->reserve = 0;
    }
    lua_pushboolean(L, heap->refused);
    return 1;
}

/* A closing state goes on freeing memory after it has freed the Heap. */
static int lift_limit(lua_State *L) {
    const Heap *heap = lua_touserdata(L, 1);
    lua_setallocf(L, heap->unlimited, heap->unlimited_context);
    return 0;
}

static void push_heap(lua_State *L) {
    Heap *heap = lua_newuserdatauv(L, sizeof *heap, 0);
    *heap = (Heap){0};
    heap->unlimited = lua_getallocf(L, &heap->unlimited_context);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, lift_limit);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
}

int process_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"now", now},
                                         {"cores", cores},
                                         {"give_way", give_way},
                                         {"continuations", continuations},
                                         {"limit_heap", limit_heap},
                                         {"catch_signals", catch_signals},
                                         {"interruption", interruption},
                                         {"heap_was_full", heap_was_full},
                                         {NULL, NULL}};
    luaL_newlibtable(L, functions);
    push_heap(L);
    luaL_setfuncs(L, functions, 1);
    link_extend(L);
    spawn_extend(L);
    return 1;
}
