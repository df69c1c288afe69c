/* buffer:convert: a new buffer in the same place, with each element rounded to another type. */
#include "bindings/base/element_data.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"

enum { CHUNK_ELEMENTS = 1 << 19 };

static void convert_elements(Element to, void *target, Element from, const void *source,
                             size_t count) {
    for (size_t i = 0; i < count; i++)
        element_store(to, target, i, element_convert(to, from, element_load(from, source, i)));
}

/* For a device that cannot convert. */
static void convert_through_host(lua_State *L, const Buffer *to, const Buffer *from) {
    const Backend *backend = to->resource.backend;
    size_t most = from->count < CHUNK_ELEMENTS ? from->count : CHUNK_ELEMENTS;
    void *source = lua_newuserdatauv(L, most * element_size(from->element), 0);
    void *target = lua_newuserdatauv(L, most * element_size(to->element), 0);
    for (size_t first = 0; first < from->count; first += most) {
        size_t count = from->count - first < most ? from->count - first : most;
        Memory part = buffer_slice(to, first, count);
        raise_unless_ok(L, buffer_read(from, first, count, source));
        convert_elements(to->element, target, from->element, source, count);
        activity_enqueue(backend, NULL, WORK_HOST_COPY);
        raise_unless_ok(L, backend->copy(part, (Memory){PLACE_HOST, target, 0, part.bytes}, NULL));
    }
    lua_pop(L, 2);
}

int buffer_convert(lua_State *L) {
    const Buffer *from = buffer_check(L, 1, "convert's self");
    Element element = element_check(L, 2);
    if (lua_gettop(L) > 2)
        raise_error(L, "convert takes a type alone");
    const Backend *backend = from->resource.backend;
    buffer_settle(L, from, "convert");
    Buffer *to = buffer_push(L, backend, from->memory.place, element, from->count);
    buffer_set_shape(L, to, from->shape);
    if (!buffer_on_device(from)) {
        convert_elements(element, memory_address(to->memory), from->element,
                         memory_address(from->memory), from->count);
    } else if (backend->convert) {
        activity_enqueue(backend, NULL, WORK_KERNEL);
        raise_unless_ok(L, backend->convert(to->memory, element, from->memory, from->element));
    } else {
        convert_through_host(L, to, from);
    }
    /* Like any new buffer, it is ready for every stream. */
    buffer_settle(L, to, "convert");
    return 1;
}
