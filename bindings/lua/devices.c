#include "bindings/lua/devices.h"

#include "bindings/base/sensors.h"
#include "bindings/lua/facts.h"
#include "bindings/lua/pairing.h"
#include "bindings/lua/scope.h"

#include <unistd.h>

enum { RETRY_MICROS = 100000 };

/* Their addresses are the registry's keys for the two Lua callbacks. */
static const char on_device, on_taken;

static bool has(const Backends *list, const Backend *backend) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == backend)
            return true;
    }
    return false;
}

void devices_configure(lua_State *L, int index) {
    state_of(L)->devices.index = index;
    lua_rawsetp(L, LUA_REGISTRYINDEX, &on_device);
}

void devices_on_taken(lua_State *L) {
    lua_rawsetp(L, LUA_REGISTRYINDEX, &on_taken);
}

void devices_push_facts(lua_State *L, const Backend *backend, int index, bool attributes) {
    Facts facts = {0};
    facts_integer(&facts, "index", index);
    facts_text(&facts, "backend", "%s", backend->name);
    int native = 0;
    raise_unless_ok(L, pairing_native_index(backend, index, &native));
    raise_unless_ok(L,
                    backend->describe(backend->state, native, &facts, attributes ? &facts : NULL));
    facts_push(L, &facts);
}

static void tell_taken(lua_State *L, bool is_taken) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &on_taken);
    lua_pushboolean(L, is_taken);
    lua_call(L, 1, 0);
}

static bool is_taken(const Backend *backend, Status status) {
    return status != STATUS_OK && backend->is_taken && backend->is_taken(backend->state);
}

/* Polls, since nothing signals that the other process has released the device. The supervisor ends
 * a wait that is too long. */
static void open_when_free(lua_State *L, const Backend *backend, int native) {
    Status status = backend->open(backend->state, native);
    if (is_taken(backend, status)) {
        tell_taken(L, true);
        while (is_taken(backend, status)) {
            usleep(RETRY_MICROS);
            status = backend->open(backend->state, native);
        }
        tell_taken(L, false);
    }
    raise_unless_ok(L, status);
}

void devices_use(lua_State *L, const Backend *backend) {
    Devices *devices = &state_of(L)->devices;
    if (has(&devices->used, backend))
        return;
    if (!state_of(L)->scope.active)
        raise_error(L, "the top level of a script only declares; use %s inside setup",
                    backend->name);
    if (!has(&devices->opened, backend)) {
        int native = 0;
        raise_unless_ok(L, pairing_native_index(backend, devices->index, &native));
        open_when_free(L, backend, native);
        devices->opened.items[devices->opened.count++] = backend;
    }
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, backend) == LUA_TNIL) {
        lua_pop(L, 1);
        devices_push_facts(L, backend, devices->index, false);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, backend);
    }
    if (option_string(L, -1, "uuid"))
        sensors.start(option_string(L, -1, "uuid"));
    devices->used.items[devices->used.count++] = backend;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &on_device);
    lua_insert(L, -2);
    lua_call(L, 1, 0);
}

bool devices_use_if_present(lua_State *L, const Backend *backend) {
    Devices *devices = &state_of(L)->devices;
    int count = 0;
    bool is_present =
        has(&devices->opened, backend) || (backend->count(&count) == STATUS_OK && count > 0);
    if (is_present)
        devices_use(L, backend);
    return is_present;
}

const Backend *devices_first_used(const Devices *devices) {
    return devices->used.count ? devices->used.items[0] : NULL;
}

Status devices_wait(const Devices *devices) {
    for (size_t i = 0; i < devices->used.count; i++)
        TRY(devices->used.items[i]->wait(devices->used.items[i]->state));
    return STATUS_OK;
}

Status devices_restore(const Devices *devices) {
    for (size_t i = 0; i < devices->used.count; i++) {
        if (devices->used.items[i]->end_case)
            TRY(devices->used.items[i]->end_case(devices->used.items[i]->state));
    }
    return STATUS_OK;
}

bool devices_altered(const Devices *devices) {
    for (size_t i = 0; i < devices->opened.count; i++) {
        if (devices->opened.items[i]->is_altered &&
            devices->opened.items[i]->is_altered(devices->opened.items[i]->state))
            return true;
    }
    return false;
}

void devices_end_case(Devices *devices) {
    devices->used.count = 0;
}

void devices_close(Devices *devices) {
    sensors.stop();
    while (devices->opened.count > 0) {
        const Backend *backend = devices->opened.items[--devices->opened.count];
        backend->close(backend->state);
    }
}
