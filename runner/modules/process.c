#include "runner/modules/process.h"

#include "bindings/base/clock.h"
#include "runner/modules/link.h"
#include "runner/modules/spawn.h"

#include <lauxlib.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal, continued;

static void note_signal(int number) {
    if (!caught_signal)
        caught_signal = number;
}

static int catch_signals(lua_State *L) {
    (void)L;
    struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, before;
    sigaction(SIGINT, &note, NULL);
    sigaction(SIGTERM, &note, NULL);
    sigaction(SIGHUP, NULL, &before);
    if (before.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &note, NULL);
    /* A closed pipe and a file size limit are then plain write errors. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return 0;
}

static int interruption(lua_State *L) {
    if (!caught_signal)
        return 0;
    lua_pushinteger(L, caught_signal);
    return 1;
}

static void note_continuation(int number) {
    (void)number;
    continued++;
}

static int continuations(lua_State *L) {
    static bool counting;
    if (!counting)
        sigaction(SIGCONT,
                  &(struct sigaction){.sa_handler = note_continuation, .sa_flags = SA_RESTART},
                  NULL);
    counting = true;
    lua_pushinteger(L, continued);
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

typedef struct {
    long long used, most, reserve;
    bool refused;
} Heap;

enum { HEAP_RESERVE = 16 << 20 };

static Heap lua_heap;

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
    lua_heap =
        (Heap){lua_gc(L, LUA_GCCOUNT) * 1024LL, luaL_checkinteger(L, 1), HEAP_RESERVE, false};
    lua_setallocf(L, allocate_within, &lua_heap);
    return 0;
}

static int heap_was_full(lua_State *L) {
    if (lua_heap.refused) {
        lua_heap.most += lua_heap.reserve;
        lua_heap.reserve = 0;
    }
    lua_pushboolean(L, lua_heap.refused);
    return 1;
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
    luaL_newlib(L, functions);
    link_extend(L);
    spawn_extend(L);
    return 1;
}
