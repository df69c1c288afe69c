#include "bindings/lua/buffer/shape.h"

enum { INFERRED = -1 };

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
        raise_error(L, "cannot reshape %zu elements to %s", count, shape_text(shape).text);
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
    buffer_require_c_order(L, buffer, "reshape");
    bool is_listed = lua_gettop(L) == 2 && lua_istable(L, 2);
    if (!is_listed)
        pack_extents(L);
    Shape shape = shape_check(L, -1, buffer->count);
    buffer_set_shape(L, buffer_push_borrowed(L, 1, buffer->memory, buffer->element), &shape);
    return 1;
}

int buffer_permute(lua_State *L) {
    const Buffer *buffer = buffer_check(L, 1, "permute's self");
    Shape old = buffer_shape(buffer), shape = {.rank = old.rank};
    bool is_listed = lua_gettop(L) == 2 && lua_istable(L, 2), taken[SHAPE_MOST_AXES] = {0};
    int given = is_listed ? (int)lua_rawlen(L, 2) : lua_gettop(L) - 1;
    if (given != old.rank)
        raise_error(L, "permute needs each of the %d axes of the shape %s, and was given %d",
                    old.rank, shape_text(&old).text, given);
    int64_t strides[SHAPE_MOST_AXES];
    for (int axis = 0; axis < old.rank; axis++) {
        is_listed ? (void)lua_rawgeti(L, 2, axis + 1) : lua_pushvalue(L, axis + 2);
        int from = (int)value_integer(L, -1, "an axis", 0, old.rank - 1);
        lua_pop(L, 1);
        if (taken[from])
            raise_error(L, "permute was given the axis %d twice", from);
        taken[from] = true;
        shape.extents[axis] = old.extents[from];
        strides[axis] = shape_stride(&old, from);
    }
    raise_unless_ok(L, shape_set_strides(&shape, strides));
    Buffer *view = buffer_push_borrowed(L, 1, buffer->memory, buffer->element);
    view->count = buffer->count;
    buffer_set_shape(L, view, &shape);
    return 1;
}

static int push_list(lua_State *L, const Buffer *buffer, bool of_strides) {
    Shape shape = buffer_shape(buffer);
    lua_createtable(L, shape.rank, 0);
    for (int axis = 0; axis < shape.rank; axis++) {
        lua_pushinteger(L, of_strides ? shape_stride(&shape, axis) : shape.extents[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    return 1;
}

int buffer_list_shape(lua_State *L) {
    return push_list(L, buffer_check(L, 1, "shape's self"), false);
}

int buffer_list_strides(lua_State *L) {
    return push_list(L, buffer_check(L, 1, "strides' self"), true);
}
