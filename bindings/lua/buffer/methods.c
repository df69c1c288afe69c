#include "bindings/lua/buffer/methods.h"

#include "bindings/lua/buffer/convert.h"
#include "bindings/lua/buffer/fill.h"
#include "bindings/lua/buffer/save.h"
#include "bindings/lua/buffer/shape.h"
#include "bindings/lua/buffer/transfer.h"
#include "bindings/lua/buffer/uploads.h"
#include "bindings/lua/element.h"
#include "bindings/lua/pointer.h"

static int view(lua_State *L) {
    const Buffer *buffer = buffer_check(L, 1, "view's self");
    buffer_require_c_order(L, buffer, "view");
    lua_Integer size = (lua_Integer)buffer->count;
    lua_Integer first = value_integer(L, 2, "a view's first element", 0, size - 1);
    lua_Integer count = lua_isnoneornil(L, 3)
                            ? size - first
                            : value_integer(L, 3, "this view's length", 1, size - first);
    buffer_push_borrowed(L, 1, buffer_slice(buffer, (size_t)first, (size_t)count), buffer->element);
    return 1;
}

static int type(lua_State *L) {
    lua_pushstring(L, element_name(buffer_check(L, 1, "type's self")->element));
    return 1;
}

static int pointer(lua_State *L) {
    const Buffer *buffer = buffer_check(L, 1, "pointer's self");
    if (buffer_on_device(buffer) && !buffer->resource.backend->has_addresses)
        raise_error(L, "a %s buffer has no address", buffer->resource.backend->name);
    pointer_push(L, (uintptr_t)memory_address(buffer_from_origin(buffer)), buffer->memory.place, 1);
    return 1;
}

static int length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)buffer_check(L, 1, "the operand of #")->count);
    return 1;
}

static size_t check_position(lua_State *L, Buffer *buffer) {
    raise_unless_ok(L, resource_usable(&buffer->resource));
    if (buffer_on_device(buffer))
        raise_error(L, "only a host buffer can be indexed; use :download() or :fill()");
    size_t i =
        (size_t)value_integer(L, 2, "an index of this buffer", 0, (lua_Integer)buffer->count - 1);
    return buffer->shape ? shape_offset(buffer->shape, i) : i;
}

static int get(lua_State *L) {
    if (lua_type(L, 2) == LUA_TSTRING) {
        lua_rawget(L, lua_upvalueindex(1));
        return 1;
    }
    Buffer *buffer = lua_touserdata(L, 1);
    size_t i = check_position(L, buffer);
    state_of(L)->activity.looks++;
    element_push(L, buffer->element,
                 element_load(buffer->element, memory_address(buffer->memory), i));
    return 1;
}

static int set(lua_State *L) {
    Buffer *buffer = lua_touserdata(L, 1);
    size_t i = check_position(L, buffer);
    buffer_require_writable(L, buffer);
    if (uploads_have(&state_of(L)->uploads, buffer->storage))
        buffer_settle(L, buffer, "a change to an upload's source");
    element_store(buffer->element, memory_address(buffer->memory), i,
                  element_check_value(L, 3, buffer->element));
    return 0;
}

static int to_string(lua_State *L) {
    const Buffer *buffer = lua_touserdata(L, 1);
    const char *place = buffer_on_device(buffer)               ? buffer->resource.backend->name
                        : buffer->memory.place == PLACE_PINNED ? "pinned"
                                                               : "host";
    lua_pushfstring(L, "%s buffer of %I %s", place, (lua_Integer)buffer->count,
                    element_name(buffer->element));
    return 1;
}

static const luaL_Reg methods[] = {
    {"type", type},
    {"view", view},
    {"reshape", buffer_reshape},
    {"permute", buffer_permute},
    {"shape", buffer_list_shape},
    {"strides", buffer_list_strides},
    {"pointer", pointer},
    {"fill", buffer_fill},
    {"memset", buffer_memset},
    {"copy_from", buffer_copy_from},
    {"convert", buffer_convert},
    {"save", buffer_save},
    {"download", buffer_download},
    {NULL, NULL},
};

static const luaL_Reg metamethods[] = {
    {"__index", get},          {"__newindex", set}, {"__len", length},
    {"__tostring", to_string}, {NULL, NULL},
};

void buffer_install_methods(lua_State *L) {
    resource_add_methods(L, &buffer_class, methods, metamethods);
}
