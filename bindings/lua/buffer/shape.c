/* A buffer's shape, and the methods reshape and shape. */
#include "bindings/lua/buffer/buffer.h"

#include <stdlib.h>

enum { INFERRED = -1 };

Shape buffer_shape(const Buffer *buffer) {
    return buffer->shape ? *buffer->shape : (Shape){1, {(int64_t)buffer->count}};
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

static int64_t check_extent(lua_State *L, int index) {
    if (lua_type(L, index) == LUA_TNUMBER && lua_tonumber(L, index) == INFERRED)
        return INFERRED;
    return value_integer(L, index, "a dimension, unless it is -1,", 1, LUA_MAXINTEGER);
}

static Shape read_extents(lua_State *L, int list) {
    size_t rank = lua_rawlen(L, list);
    if (rank > SHAPE_MOST_AXES)
        raise_error(L, "a shape has at most %d dimensions, not %zu", SHAPE_MOST_AXES, rank);
    Shape shape = {.rank = (int)rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        lua_rawgeti(L, list, axis + 1);
        shape.extents[axis] = check_extent(L, -1);
        lua_pop(L, 1);
    }
    return shape;
}

const char *shape_text(lua_State *L, const Shape *shape) {
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    luaL_addchar(&text, '(');
    for (int axis = 0; axis < shape->rank; axis++) {
        lua_pushfstring(L, axis ? ", %I" : "%I", (lua_Integer)shape->extents[axis]);
        luaL_addvalue(&text);
    }
    luaL_addstring(&text, shape->rank == 1 ? ",)" : ")");
    luaL_pushresult(&text);
    return lua_tostring(L, -1);
}

/* Works out the dimension that is -1, and raises unless the shape has `count` elements. */
static void fit(lua_State *L, Shape *shape, size_t count) {
    int64_t *inferred = NULL;
    size_t left = count;
    bool divides = true;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t *extent = &shape->extents[axis];
        if (*extent != INFERRED) {
            divides = divides && left % (size_t)*extent == 0;
            left /= (size_t)*extent;
        } else if (inferred) {
            raise_error(L, "only one dimension can be -1");
        } else {
            inferred = extent;
        }
    }
    if (!divides || (!inferred && left != 1))
        raise_error(L, "cannot reshape %zu elements to %s", count, shape_text(L, shape));
    if (inferred)
        *inferred = (int64_t)left;
}

Shape shape_check(lua_State *L, int index, size_t count) {
    Shape shape = read_extents(L, lua_absindex(L, index));
    fit(L, &shape, count);
    return shape;
}

/* Pushes a list of the arguments after the buffer. A nil would end the list, and so is refused. */
static void pack_extents(lua_State *L) {
    int rank = lua_gettop(L) - 1;
    lua_createtable(L, rank, 0);
    for (int axis = 1; axis <= rank; axis++) {
        lua_pushinteger(L, check_extent(L, axis + 1));
        lua_rawseti(L, -2, axis);
    }
}

int buffer_reshape(lua_State *L) {
    const Buffer *buffer = buffer_check(L, 1, "reshape's self");
    bool is_listed = lua_gettop(L) == 2 && lua_istable(L, 2);
    if (!is_listed)
        pack_extents(L);
    Shape shape = shape_check(L, -1, buffer->count);
    buffer_push_borrowed(L, 1, buffer->memory, buffer->element);
    buffer_set_shape(L, lua_touserdata(L, -1), &shape);
    return 1;
}

int buffer_list_shape(lua_State *L) {
    Shape shape = buffer_shape(buffer_check(L, 1, "shape's self"));
    lua_createtable(L, shape.rank, 0);
    for (int axis = 0; axis < shape.rank; axis++) {
        lua_pushinteger(L, shape.extents[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    return 1;
}
