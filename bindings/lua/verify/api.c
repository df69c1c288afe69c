#include "bindings/lua/verify/api.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/facts.h"
#include "bindings/lua/verify/findings.h"
#include "bindings/lua/verify/refill.h"

static void add_extent(Facts *facts, Region region, Element element) {
    facts_integer(facts, "space", (long long)region_space(region));
    facts_integer(facts, "first", (long long)region_start(region));
    facts_integer(facts, "bytes", (long long)region.memory.bytes);
    facts_integer(facts, "size", element_size(element));
}

static int describe(lua_State *L) {
    Resource *resource = resource_test(L, 1, NULL);
    if (!resource)
        return 0;
    const Buffer *buffer = resource_test(L, 1, &buffer_class);
    bool is_bound = resource->class->call && lua_getfield(L, 1, "result") != LUA_TNIL;
    if (!buffer && !is_bound)
        return 0;
    Facts facts = {0};
    if (resource_usable(resource) != STATUS_OK)
        facts_text(&facts, "problem", "%s", status_message());
    if (buffer)
        add_extent(&facts, buffer_region(buffer), buffer->element);
    facts_push(L, &facts);
    return 1;
}

/* Element i of the list at 1. */
static Region region_at(lua_State *L, lua_Integer i) {
    lua_rawgeti(L, 1, i);
    Region region = buffer_region(buffer_check(L, -1, "what is verified"));
    lua_pop(L, 1);
    return region;
}

static lua_Integer list_length(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    return (lua_Integer)lua_rawlen(L, 1);
}

/* The first `only_read` of the list are read, whatever the action. */
static void sweep_list(lua_State *L, SweepAction action, lua_Integer only_read, Swept *found) {
    Sweeper sweeper = {0};
    lua_Integer count = list_length(L);
    raise_unless_ok(L, devices_wait());
    for (lua_Integer i = 0; i < count; i++)
        sweeper_add(&sweeper, region_at(L, i + 1), i < only_read ? SWEEP_READ : action, POISON,
                    found ? &found[i] : NULL);
    raise_unless_ok(L, sweeper_finish(&sweeper));
}

static void set_integer(lua_State *L, const char *key, Bits value) {
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, key);
}

static int read_list(lua_State *L) {
    lua_Integer count = list_length(L);
    Swept *found = lua_newuserdatauv(L, (size_t)count * sizeof *found, 0);
    sweep_list(L, SWEEP_READ, 0, found);
    lua_createtable(L, (int)count, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_createtable(L, 0, 4);
        set_integer(L, "digest", found[i].digest);
        set_integer(L, "poison", found[i].marked);
        set_integer(L, "first", found[i].marked ? ~found[i].not_first : 0);
        set_integer(L, "past", found[i].end);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int poison(lua_State *L) {
    sweep_list(L, SWEEP_POISON, luaL_optinteger(L, 2, 0), NULL);
    return 0;
}

static int rewrite(lua_State *L) {
    sweep_list(L, SWEEP_REWRITE, 0, NULL);
    return 0;
}

static int part(lua_State *L) {
    Region whole = buffer_region(buffer_check(L, 1, "part's buffer"));
    lua_Integer size = (lua_Integer)whole.memory.bytes;
    lua_Integer first = value_integer(L, 2, "its first byte", 0, size - 1);
    lua_Integer bytes = value_integer(L, 3, "its size", 1, size - first);
    buffer_push_borrowed(L, 1, region_part(whole, (size_t)first, (size_t)bytes).memory, ELEMENT_U8);
    return 1;
}

static int allocations(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, BUFFER_ALLOCATIONS);
    return 1;
}

static int inspect_guards(lua_State *L) {
    raise_unless_ok(L, devices_wait());
    Status status = guards_inspect();
    /* A breach begins with the place of its buffer. */
    if (status == STATUS_FAILED) {
        lua_pushstring(L, status_message());
        return lua_error(L);
    }
    raise_unless_ok(L, status);
    return 0;
}

/* Its upvalues are the inputs, and their Refills. */
static int refill(lua_State *L) {
    Bits set = (Bits)luaL_checkinteger(L, 1);
    lua_copy(L, lua_upvalueindex(1), 1);
    for (lua_Integer i = list_length(L); i > 0; i--)
        region_at(L, i);
    raise_unless_ok(L, devices_wait());
    raise_unless_ok(L, refills_apply(lua_touserdata(L, lua_upvalueindex(2)), set));
    return 0;
}

static int refiller(lua_State *L) {
    lua_Integer count = list_length(L);
    lua_settop(L, 1);
    Refills *found = lua_newuserdatauv(L, sizeof *found, 0);
    found->count = 0;
    raise_unless_ok(L, devices_wait());
    for (lua_Integer i = 1; i <= count; i++)
        raise_unless_ok(L, refills_find(region_at(L, i), found));
    lua_pushcclosure(L, refill, 2);
    return found->count > 0;
}

static int begin_check(lua_State *L) {
    (void)L;
    findings_begin_check();
    return 0;
}

static int largest_errors(lua_State *L) {
    const Findings *findings = findings_so_far();
    Facts facts = {0};
    facts_number(&facts, "max_abs", findings->max_abs);
    facts_number(&facts, "max_rel", findings->max_rel);
    facts_push(L, &facts);
    return findings->compared;
}

static int mismatch(lua_State *L) {
    const Findings *findings = findings_so_far();
    if (findings->count == 0)
        return 0;
    Facts facts = {0};
    add_extent(&facts, findings->wrong, findings->element);
    facts_integer(&facts, "count", (long long)findings->count);
    facts_integer(&facts, "at", (long long)findings->first);
    facts_push(L, &facts);
    return 1;
}

int verify_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"describe", describe},
        {"read", read_list},
        {"poison", poison},
        {"rewrite", rewrite},
        {"part", part},
        {"allocations", allocations},
        {"inspect_guards", inspect_guards},
        {"refiller", refiller},
        {"begin_check", begin_check},
        {"largest_errors", largest_errors},
        {"mismatch", mismatch},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
