#include "bindings/lua/pointer.h"

#include <inttypes.h>
#include <stdio.h>

void pointer_push(lua_State *L, uint64_t address, Place place, int origin) {
    const Pointer *base = origin ? resource_test(L, origin, &pointer_class) : NULL;
    const Resource *parent = origin ? lua_touserdata(L, origin) : NULL;
    Pointer *pointer = resource_new(L, &pointer_class, parent ? parent->backend : NULL);
    pointer->address = address;
    pointer->place = place;
    if (origin && !base) {
        resource_need(L, -1, origin);
    } else if (base && base->resource.need_count > 0) {
        /* Depend on the buffer itself, so that repeated offsets do not keep every earlier pointer
         * alive. */
        lua_getiuservalue(L, origin, 1);
        lua_rawgetp(L, -1, base->resource.needs[0]);
        resource_need(L, -3, -1);
        lua_pop(L, 2);
    }
    resource_open(&pointer->resource);
}

int pointer_new(lua_State *L) {
    pointer_push(L, (uint64_t)value_integer(L, 1, "an address", 0, LUA_MAXINTEGER), PLACE_DEVICE,
                 0);
    return 1;
}

static uint64_t check_address(lua_State *L) {
    return ((Pointer *)resource_check(L, 1, &pointer_class, "self"))->address;
}

static int offset(lua_State *L) {
    lua_Integer base = (lua_Integer)check_address(L);
    lua_Integer moved = base + value_integer(L, 2, "this offset", -base, LUA_MAXINTEGER - base);
    pointer_push(L, (uint64_t)moved, ((const Pointer *)lua_touserdata(L, 1))->place, 1);
    return 1;
}

static int is_null(lua_State *L) {
    lua_pushboolean(L, check_address(L) == 0);
    return 1;
}

static int address(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_address(L));
    return 1;
}

static int equal(lua_State *L) {
    const Pointer *a = resource_test(L, 1, &pointer_class),
                  *b = resource_test(L, 2, &pointer_class);
    lua_pushboolean(L, a && b && a->address == b->address);
    return 1;
}

static int to_string(lua_State *L) {
    char text[32];
    snprintf(text, sizeof text, "0x%" PRIx64, ((Pointer *)lua_touserdata(L, 1))->address);
    lua_pushstring(L, text);
    return 1;
}

static const luaL_Reg methods[] = {
    {"offset", offset}, {"is_null", is_null}, {"address", address}, {NULL, NULL}};
static const luaL_Reg metamethods[] = {{"__eq", equal}, {"__tostring", to_string}, {NULL, NULL}};

const ResourceClass pointer_class = {
    .name = "pointer", .size = sizeof(Pointer), .methods = methods, .metamethods = metamethods};
const ResourceClass opaque_class = {.name = "tensor map", .size = sizeof(Opaque)};
