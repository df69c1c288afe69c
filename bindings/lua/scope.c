#include "bindings/lua/scope.h"

#define BYTES_BETWEEN_COLLECTIONS ((size_t)512 << 20)

/* Its address marks the metatables of resources. */
static const char marker;

static void leave_scope(Scope *scope, const Resource *resource) {
    if (resource->older)
        resource->older->newer = resource->newer;
    if (resource->newer)
        resource->newer->older = resource->older;
    else
        scope->newest = resource->older;
}

static void release(Resource *resource, bool expired) {
    if (resource->state != RESOURCE_OPEN)
        return;
    resource->state = expired ? RESOURCE_EXPIRED : RESOURCE_FREED;
    Scope *scope = &resource->bindings->scope;
    if (resource->in_scope)
        leave_scope(scope, resource);
    scope->bytes -= resource->bytes;
    scope->epoch++;
    if (resource->class->release)
        resource->class->release(resource);
}

void scope_begin(Scope *scope) {
    scope->active = true;
    scope->bytes_after_collection = scope->bytes;
}

void scope_end(Scope *scope) {
    while (scope->newest)
        release(scope->newest, true);
    scope->active = false;
}

void scope_relieve(lua_State *L, bool now) {
    Scope *scope = &state_of(L)->scope;
    bool due = now || scope->bytes >= scope->bytes_after_collection + BYTES_BETWEEN_COLLECTIONS;
    if (!due || state_of(L)->capturing)
        return;
    lua_gc(L, LUA_GCCOLLECT);
    scope->bytes_after_collection = scope->bytes;
}

static bool waits(const Resource *resource) {
    return resource->state == RESOURCE_OPEN && resource->release_waits;
}

static int collect(lua_State *L) {
    Resource *resource = lua_touserdata(L, 1);
    if (waits(resource))
        activity_note_stall(&state_of(L)->activity, "it drops what it allocates");
    release(resource, false);
    return 0;
}

static int free_now(lua_State *L) {
    Resource *resource = resource_test(L, 1, NULL);
    if (!resource)
        raise_error(L, "free is a method: call it with a colon");
    if (waits(resource))
        activity_block(L, resource->backend, "free");
    release(resource, false);
    return 0;
}

/* For the metatable on top of the stack. A class with its own __index finds the table of methods in
 * that function's upvalue. */
static void set_methods(lua_State *L, const luaL_Reg *methods, const luaL_Reg *metamethods) {
    lua_newtable(L);
    lua_pushcfunction(L, free_now);
    lua_setfield(L, -2, "free");
    if (methods)
        luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__index");
    if (metamethods)
        luaL_setfuncs(L, metamethods, 1);
    else
        lua_pop(L, 1);
}

static void push_metatable(lua_State *L, const ResourceClass *class) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, class) == LUA_TTABLE)
        return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushcfunction(L, free_now);
    lua_setfield(L, -2, "__close");
    /* A finalizer makes an object several times as costly, so only what holds something has one. */
    if (class->release) {
        lua_pushcfunction(L, collect);
        lua_setfield(L, -2, "__gc");
    }
    lua_pushstring(L, class->name);
    lua_setfield(L, -2, "__name");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pushboolean(L, true);
    lua_rawsetp(L, -2, &marker);
    set_methods(L, class->methods, class->metamethods);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, class);
}

void resource_add_methods(lua_State *L, const ResourceClass *class, const luaL_Reg *methods,
                          const luaL_Reg *metamethods) {
    push_metatable(L, class);
    set_methods(L, methods, metamethods);
    lua_pop(L, 1);
}

void *resource_new(lua_State *L, const ResourceClass *class, const Backend *backend) {
    Resource *resource = lua_newuserdatauv(L, class->size, 1);
    memset(resource, 0, class->size);
    resource->class = class;
    resource->bindings = state_of(L);
    resource->backend = backend;
    push_metatable(L, class);
    lua_setmetatable(L, -2);
    return resource;
}

void resource_open(Resource *resource) {
    resource->state = RESOURCE_OPEN;
    Scope *scope = &resource->bindings->scope;
    scope->bytes += resource->bytes;
    resource->in_scope = scope->active && resource->class->release;
    if (!resource->in_scope)
        return;
    resource->older = scope->newest;
    if (resource->older)
        resource->older->newer = resource;
    scope->newest = resource;
}

/* The array doubles, and lives in the table that keeps the needed objects alive. */
static void make_room_for_need(lua_State *L, Resource *resource, int table) {
    size_t count = resource->need_count;
    if (count & (count - 1))
        return;
    Resource **needs = lua_newuserdatauv(L, (count ? 2 * count : 1) * sizeof(Resource *), 0);
    for (size_t i = 0; i < count; i++)
        needs[i] = resource->needs[i];
    resource->needs = needs;
    lua_rawseti(L, table, 1);
}

void resource_need(lua_State *L, int child, int parent) {
    Resource *resource = lua_touserdata(L, child), *needed = lua_touserdata(L, parent);
    child = lua_absindex(L, child);
    parent = lua_absindex(L, parent);
    if (lua_getiuservalue(L, child, 1) != LUA_TTABLE) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_setiuservalue(L, child, 1);
    }
    if (lua_rawgetp(L, -1, needed) == LUA_TNIL) {
        lua_pushvalue(L, parent);
        lua_rawsetp(L, -3, needed);
        make_room_for_need(L, resource, lua_absindex(L, -2));
        resource->needs[resource->need_count++] = needed;
    }
    lua_pop(L, 2);
}

void activity_keep(lua_State *L, int index) {
    if (!state_of(L)->capturing)
        return;
    index = lua_absindex(L, index);
    activity_push_graph(L);
    resource_need(L, -1, index);
    lua_pop(L, 1);
}

void *resource_test(lua_State *L, int index, const ResourceClass *class) {
    Resource *resource = lua_touserdata(L, index);
    if (!resource || !lua_getmetatable(L, index))
        return NULL;
    bool marked = lua_rawgetp(L, -1, &marker) != LUA_TNIL;
    lua_pop(L, 2);
    return marked && (!class || resource->class == class) ? resource : NULL;
}

void *resource_check(lua_State *L, int index, const ResourceClass *class, const char *what) {
    Resource *resource = resource_test(L, index, class);
    if (!resource)
        raise_error(L, "%s must be a %s, not %s", what, class->name, value_text(L, index));
    raise_unless_ok(L, resource_usable(resource));
    return resource;
}

static const Resource *find_released(Resource *resource) {
    if (resource->state != RESOURCE_OPEN)
        return resource;
    uint64_t epoch = resource->bindings->scope.epoch;
    for (size_t i = 0; i < resource->need_count && resource->verified != epoch; i++) {
        const Resource *released = find_released(resource->needs[i]);
        if (released)
            return released;
    }
    resource->verified = epoch;
    return NULL;
}

Status resource_verify(Resource *resource) {
    const Resource *released = find_released(resource);
    if (!released)
        return STATUS_OK;
    const char *how = released->state == RESOURCE_EXPIRED
                          ? "released when an earlier case ended; make it anew in each setup"
                          : "freed";
    if (released == resource)
        return status_failed("this %s was %s", resource->class->name, how);
    return status_failed("this %s uses a %s that was %s", resource->class->name,
                         released->class->name, how);
}
