#include "bindings/lua/buffer/transfer.h"

#include "bindings/lua/buffer/uploads.h"
#include "bindings/lua/buffer/watch.h"
#include "bindings/lua/devices.h"
#include "bindings/lua/element.h"
#include "bindings/lua/stream.h"

void buffer_settle(lua_State *L, const Buffer *buffer, const char *call) {
    BindingsState *state = state_of(L);
    if (!buffer->resource.backend && !state->capturing &&
        !uploads_have(&state->uploads, buffer->storage))
        return;
    activity_block(L, buffer->resource.backend, call);
    raise_unless_ok(L, devices_wait(&state->devices));
    uploads_finish(&state->uploads);
}

Status buffer_read(const Buffer *buffer, size_t first, size_t count, void *to) {
    Region from = {buffer->resource.backend, buffer_slice(buffer, first, count)};
    return region_copy(region_on_host(to, from.memory.bytes), from);
}

void buffer_assign(lua_State *L, const Buffer *to, const Buffer *from, Queue *queue) {
    Tensor target = buffer_tensor(to), source = buffer_tensor(from);
    const Backend *device = region_device(target.region);
    if (device && device->assign && device == region_device(source.region)) {
        ElementWalk target_walk = tensor_walk(&target), source_walk = tensor_walk(&source);
        activity_enqueue(state_of(L), device, queue, WORK_KERNEL);
        raise_unless_ok(
            L, device->assign(device->state, &target_walk, &source_walk, to->count, queue));
        return;
    }
    buffer_settle(L, to, "a copy through the host");
    buffer_settle(L, from, "a copy through the host");
    device = device ? device : region_device(source.region);
    if (device)
        activity_enqueue(state_of(L), device, NULL, WORK_HOST_COPY);
    raise_unless_ok(L, tensor_assign(&target, &source));
}

int buffer_in_c_order(lua_State *L, int index) {
    const Buffer *buffer = lua_touserdata(L, index);
    if (!buffer_is_strided(buffer))
        return index;
    Buffer *copy = buffer_push_unwatched(L, region_device(buffer_region(buffer)), buffer->element,
                                         buffer->count);
    buffer_take_shape(L, copy, buffer);
    buffer_assign(L, copy, buffer, NULL);
    return lua_gettop(L);
}

static void check_alike(lua_State *L, const Buffer *to, const Buffer *from, const char *call) {
    buffer_require_writable(L, to);
    if (!element_serves_as(from->element, to->element) || to->count != from->count)
        raise_error(
            L, "%s needs the same type and length: the source has %zu %s, the target %zu %s", call,
            from->count, element_name(from->element), to->count, element_name(to->element));
}

/* Memory that another API pinned is ordinary host memory to this one. */
static Memory seen_by(const Backend *backend, const Buffer *buffer) {
    Memory memory = buffer->memory;
    if (buffer->resource.backend != backend)
        memory.place = PLACE_HOST;
    return memory;
}

static void copy(lua_State *L, const Buffer *to, const Buffer *from, int stream) {
    BindingsState *state = state_of(L);
    if (buffer_is_strided(to) || buffer_is_strided(from)) {
        if (regions_overlap(buffer_region(to), buffer_region(from)))
            raise_error(L, "the source and the target of a copy overlap");
        const Buffer *on_device = buffer_on_device(to) ? to : from;
        buffer_assign(L, to, from, stream_optional(L, stream, on_device->resource.backend));
        return;
    }
    if (!buffer_on_device(to) && !buffer_on_device(from)) {
        buffer_settle(
            L, to->resource.backend || uploads_have(&state->uploads, to->storage) ? to : from,
            "a copy between host buffers");
        state->activity.uses_host_memory = true;
        memmove(memory_address(to->memory), memory_address(from->memory), to->memory.bytes);
        return;
    }
    const Backend *backend = (buffer_on_device(to) ? to : from)->resource.backend;
    bool within_device = buffer_on_device(to) && buffer_on_device(from);
    if (within_device && from->resource.backend != backend)
        raise_error(L, "cannot copy from %s to %s directly; go through a host buffer",
                    from->resource.backend->name, backend->name);
    if (within_device && memory_overlaps(to->memory, from->memory))
        raise_error(L, "the source and the target of a copy overlap");
    Queue *queue = stream_optional(L, stream, backend);
    Memory target = seen_by(backend, to), source = seen_by(backend, from);
    if (target.place == PLACE_HOST || source.place == PLACE_HOST)
        activity_block(L, backend, "a pageable copy");
    if (state->activity.sampling && backend->pins && !from->resource.backend) {
        /* It now stays as it is until the copy is done, which is all that pinned memory promises.
         */
        raise_unless_ok(L, uploads_add(state, from->storage));
        source.place = PLACE_PINNED;
    }
    activity_enqueue(state, backend, queue, within_device ? WORK_DEVICE_COPY : WORK_HOST_COPY);
    raise_unless_ok(L, backend->copy(backend->state, target, source, queue));
}

int buffer_copy_from(lua_State *L) {
    const Buffer *to = buffer_check(L, 1, "copy_from's self");
    const Buffer *from = buffer_check(L, 2, "copy_from's source");
    check_alike(L, to, from, "copy_from");
    activity_keep(L, 1);
    activity_keep(L, 2);
    copy(L, to, from, 3);
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    watch_tell(L, "write", 1);
    return 1;
}

int buffer_download(lua_State *L) {
    const Buffer *from = buffer_check(L, 1, "download's self");
    lua_settop(L, 2);
    if (lua_isnil(L, 2)) {
        Buffer *made = buffer_push(L, NULL, PLACE_HOST, from->element, from->count);
        buffer_take_shape(L, made, from);
        lua_replace(L, 2);
    }
    const Buffer *to = buffer_check(L, 2, "download's target");
    if (buffer_on_device(to))
        raise_error(
            L, "download's target must be a host buffer; use copy_from between devices' buffers");
    check_alike(L, to, from, "download");
    buffer_settle(L, from, "download");
    copy(L, to, from, 3);
    buffer_settle(L, to, "download");
    return 1;
}

int buffer_memset(lua_State *L) {
    const Buffer *buffer = buffer_check(L, 1, "memset's self");
    unsigned char byte = (unsigned char)value_integer(L, 2, "memset's byte", 0, 255);
    Tensor tensor = buffer_tensor(buffer);
    buffer_require_writable(L, buffer);
    if (!tensor_is_dense(&tensor))
        raise_error(L, "memset would also set the gaps between this buffer's elements; use fill");
    if (buffer_on_device(buffer)) {
        const Backend *backend = buffer->resource.backend;
        Queue *queue = stream_optional(L, 3, backend);
        activity_keep(L, 1);
        activity_enqueue(state_of(L), backend, queue, activity_memset_kind(buffer->memory.bytes));
        raise_unless_ok(L, backend->memset(backend->state, buffer->memory, byte, queue));
    } else {
        buffer_settle(L, buffer, "a memset of a host buffer");
        memset(memory_address(buffer->memory), byte, buffer->memory.bytes);
    }
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    watch_tell(L, "write", 1);
    return 1;
}
