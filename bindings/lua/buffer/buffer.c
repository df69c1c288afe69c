#include "bindings/lua/buffer/buffer.h"

#include "bindings/base/activity.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/element.h"

#include <stdlib.h>

static void release(Resource *resource) {
    Buffer *buffer = (Buffer *)resource;
    const BindingsState *state = resource->bindings;
    free(buffer->shape);
    buffer->shape = NULL;
    if (!buffer->owns_memory)
        return;
    if (buffer->guard)
        guard_remove(buffer->guard, !state->buffers.in_run && !state->capturing);
    storage_let_go(buffer->storage);
    if (resource->backend)
        storage_free_unheld();
}

static void open_as_owner(Buffer *buffer, Element element, GuardRoom room) {
    buffer->memory = storage_memory(buffer->storage);
    buffer->resource.bytes = buffer->memory.bytes;
    buffer->memory.offset += room.before;
    buffer->memory.bytes -= room.before + room.after;
    buffer->element = element;
    buffer->count = buffer->memory.bytes / element_size(element);
    buffer->owns_memory = true;
    buffer->resource.release_waits = buffer->resource.backend != NULL;
    resource_open(&buffer->resource);
}

static void set_guards(lua_State *L, Buffer *buffer, GuardRoom room) {
    raise_push_where(L);
    const char *name = lua_pushfstring(L, "%sthis buffer of %I %s", lua_tostring(L, -1),
                                       (lua_Integer)buffer->count, element_name(buffer->element));
    raise_unless_ok(L, guard_set(buffer_region(buffer), room, name, &buffer->guard));
    lua_pop(L, 2);
}

/* Records where the script allocated the buffer that is on top of the stack. */
static void note_allocation(lua_State *L) {
    if (lua_getfield(L, LUA_REGISTRYINDEX, BUFFER_ALLOCATIONS) == LUA_TTABLE) {
        lua_pushvalue(L, -2);
        lua_createtable(L, 0, 2);
        lua_pushinteger(L, ++state_of(L)->buffers.allocations);
        lua_setfield(L, -2, "order");
        raise_push_where(L);
        lua_setfield(L, -2, "place");
        lua_rawset(L, -3);
    }
    lua_pop(L, 1);
}

/* Linux would promise more memory than it has, and kill the process at the first touch. */
static Status allocate(lua_State *L, const Backend *backend, Place place, size_t bytes,
                       Storage **storage) {
    size_t most = state_of(L)->buffers.most_host_bytes;
    if (place != PLACE_DEVICE && bytes > most)
        return status_failed("cannot allocate %zu bytes: the host has %zu in all", bytes, most);
    return storage_allocate(backend, place, bytes, storage);
}

static Buffer *push(lua_State *L, const Backend *backend, Place place, Element element,
                    size_t count, bool is_watched) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size(element), &bytes) || bytes > INT64_MAX)
        raise_error(L, "cannot allocate %zu elements of %s: the size is past 2^63 bytes", count,
                    element_name(element));
    if (backend) {
        devices_use(L, backend);
        activity_block(L, backend, "alloc");
        storage_free_unheld();
    }
    scope_relieve(L, false);
    Buffer *buffer = resource_new(L, &buffer_class, backend);
    GuardRoom room = is_watched ? guard_room(place, bytes) : (GuardRoom){0};
    size_t guarded = room.before + bytes + room.after;
    Status status = allocate(L, backend, place, guarded, &buffer->storage);
    if (status == STATUS_FAILED) {
        scope_relieve(L, true);
        status = allocate(L, backend, place, guarded, &buffer->storage);
    }
    if (status == STATUS_FAILED && guarded > bytes) {
        room = (GuardRoom){0};
        status = allocate(L, backend, place, bytes, &buffer->storage);
    }
    raise_unless_ok(L, status);
    open_as_owner(buffer, element, room);
    if (room.after > 0)
        set_guards(L, buffer, room);
    if (is_watched)
        note_allocation(L);
    return buffer;
}

Buffer *buffer_push(lua_State *L, const Backend *backend, Place place, Element element,
                    size_t count) {
    return push(L, backend, place, element, count, !state_of(L)->buffers.in_run);
}

Buffer *buffer_push_unwatched(lua_State *L, const Backend *device, Element element, size_t count) {
    return push(L, device, device ? PLACE_DEVICE : PLACE_HOST, element, count, false);
}

typedef struct {
    const Backend *backend;
    Memory memory;
    Element element;
    const Shape *shape;
    size_t count;
} Loan;

/* The part of buffer_push_foreign that may raise, while the memory is still the lender's. */
static int prepare_loan(lua_State *L) {
    Loan *loan = lua_touserdata(L, 1);
    const Shape *shape = loan->shape;
    if (shape->rank < 0 || shape->rank > SHAPE_MOST_AXES)
        raise_error(L, "a shape has at most %d dimensions, not %d", SHAPE_MOST_AXES, shape->rank);
    int64_t bytes = element_size(loan->element);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->extents[axis] < 1 || __builtin_mul_overflow(bytes, shape->extents[axis], &bytes))
            raise_error(L, "no buffer can have the shape %s", shape_text(shape).text);
    }
    size_t size = element_size(loan->element);
    loan->count = (size_t)bytes / size;
    loan->memory.bytes = shape_span(shape) * size;
    loan->memory.handle = (void *)((uintptr_t)loan->memory.handle - shape_lead(shape) * size);
    if (loan->backend)
        devices_use(L, loan->backend);
    scope_relieve(L, false);
    resource_new(L, &buffer_class, loan->backend);
    return 1;
}

Buffer *buffer_push_foreign(lua_State *L, const Backend *backend, Place place, void *address,
                            Element element, const Shape *shape, Lender lender) {
    Loan loan = {backend, {.place = place, .handle = address}, element, shape, 0};
    lua_pushcfunction(L, prepare_loan);
    lua_pushlightuserdata(L, &loan);
    if (lua_pcall(L, 1, 1, 0) != LUA_OK) {
        if (lender.release)
            lender.release(lender.context);
        lua_error(L);
    }
    Buffer *buffer = lua_touserdata(L, -1);
    raise_unless_ok(L, storage_borrow(backend, loan.memory, lender, &buffer->storage));
    open_as_owner(buffer, element, (GuardRoom){0});
    buffer->count = loan.count;
    buffer_set_shape(L, buffer, shape);
    return buffer;
}

Status buffer_hold(const Buffer *buffer, Storage **held) {
    if (!buffer->storage)
        return status_failed("a module's global ends with its module, so foreign code cannot keep "
                             "it; copy it to a buffer");
    storage_hold(buffer->storage);
    *held = buffer->storage;
    return STATUS_OK;
}

void buffer_forget_allocations(lua_State *L) {
    lua_newtable(L);
    lua_newtable(L);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, BUFFER_ALLOCATIONS);
}

int buffer_alloc(lua_State *L, const Backend *backend, Place place) {
    Element element = element_check(L, 1);
    size_t count = (size_t)value_integer(L, 2, "the number of elements", 1, LUA_MAXINTEGER);
    Buffer *buffer = buffer_push(L, backend, place, element, count);
    if (state_of(L)->buffers.in_run)
        return 1;
    if (place == PLACE_DEVICE) {
        /* The wait keeps this from overwriting what another stream is about to put there. */
        raise_unless_ok(L, backend->memset(backend->state, buffer->memory, POISON, NULL));
        raise_unless_ok(L, backend->wait(backend->state));
    } else {
        memset(memory_address(buffer->memory), POISON, buffer->memory.bytes);
    }
    return 1;
}

Buffer *buffer_push_borrowed(lua_State *L, int owner, Memory memory, Element element) {
    owner = lua_absindex(L, owner);
    const Resource *parent = lua_touserdata(L, owner);
    Buffer *buffer = resource_new(L, &buffer_class, parent->backend);
    if (parent->class == &buffer_class) {
        const Buffer *whole = (const Buffer *)parent;
        buffer->storage = whole->storage;
        buffer->is_read_only = whole->is_read_only;
        buffer->most_rtol = whole->most_rtol;
    }
    buffer->memory = memory;
    buffer->element = element;
    buffer->count = memory.bytes / element_size(element);
    resource_need(L, -1, owner);
    resource_open(&buffer->resource);
    return buffer;
}

void buffer_require_writable(lua_State *L, const Buffer *buffer) {
    if (buffer->is_read_only)
        raise_error(L, "this buffer is a read-only array; write to a copy of it");
}

Shape buffer_shape(const Buffer *buffer) {
    return buffer->shape ? *buffer->shape : (Shape){.rank = 1, .extents = {(int64_t)buffer->count}};
}

Tensor buffer_tensor(const Buffer *buffer) {
    return (Tensor){buffer_region(buffer), buffer->element, buffer->count, buffer->shape != NULL,
                    buffer_shape(buffer)};
}

Memory buffer_from_origin(const Buffer *buffer) {
    size_t lead = buffer->shape ? shape_lead(buffer->shape) * element_size(buffer->element) : 0;
    return region_part(buffer_region(buffer), lead, buffer->memory.bytes - lead).memory;
}

void buffer_require_c_order(lua_State *L, const Buffer *buffer, const char *call) {
    if (buffer_is_strided(buffer))
        raise_error(L,
                    "%s needs a buffer in C order, and this one has other strides; "
                    ":convert with its own type makes such a copy",
                    call);
}

void buffer_set_shape(lua_State *L, Buffer *buffer, const Shape *shape) {
    if (!shape)
        return;
    if (!buffer->shape)
        buffer->shape = malloc(sizeof *shape);
    if (!buffer->shape)
        raise_status(L, status_no_memory());
    *buffer->shape = *shape;
}

void buffer_take_shape(lua_State *L, Buffer *buffer, const Buffer *other) {
    buffer_set_shape(L, buffer, other->shape);
    if (buffer->shape)
        buffer->shape->is_strided = false;
}

const ResourceClass buffer_class = {
    .name = "buffer",
    .size = sizeof(Buffer),
    .release = release,
};
