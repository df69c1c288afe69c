#include "bindings/lua/buffer/convert.h"

#include "bindings/lua/buffer/transfer.h"
#include "bindings/lua/buffer/watch.h"
#include "bindings/lua/element.h"

int buffer_convert(lua_State *L) {
    const Buffer *from = buffer_check(L, 1, "convert's self");
    Element element = element_check(L, 2);
    if (lua_gettop(L) > 2)
        raise_error(L, "convert takes a type alone");
    buffer_settle(L, from, "convert");
    Buffer *to = buffer_push(L, from->resource.backend, from->memory.place, element, from->count);
    buffer_take_shape(L, to, from);
    buffer_assign(L, to, from, NULL);
    /* Like any new buffer, it is ready for every stream. */
    buffer_settle(L, to, "convert");
    lua_pushvalue(L, -1);
    lua_pushvalue(L, 1);
    watch_tell(L, "convert", 2);
    return 1;
}
