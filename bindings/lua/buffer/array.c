#include "bindings/lua/buffer/array.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/buffer/shape.h"
#include "bindings/lua/element.h"

#include <errno.h>
#include <stdio.h>

enum { TYPE = 1, FROM = 2, LAYOUT = 3 };
enum { CHUNK_BYTES = 1 << 16 };

/* A string's bytes, or else a file's. */
typedef struct {
    const char *bytes;
    FILE *file;
} Input;

/* Where in the buffer the next element of an array in Fortran order belongs. */
typedef struct {
    size_t axes, offset;
    size_t extent[SHAPE_MOST_AXES], stride[SHAPE_MOST_AXES], index[SHAPE_MOST_AXES];
} Walk;

static Status take(Input *input, char *into, size_t bytes) {
    if (input->bytes) {
        memcpy(into, input->bytes, bytes);
        input->bytes += bytes;
    } else if (fread(into, 1, bytes, input->file) != bytes) {
        if (!ferror(input->file))
            return status_failed("it was cut short while it was read");
        return status_failed("%s", errno == EBADMSG ? "its data is damaged" : strerror(errno));
    }
    return STATUS_OK;
}

static void step(Walk *walk) {
    for (size_t axis = 0; axis < walk->axes; axis++) {
        walk->offset += walk->stride[axis];
        if (++walk->index[axis] < walk->extent[axis])
            return;
        walk->index[axis] = 0;
        walk->offset -= walk->stride[axis] * walk->extent[axis];
    }
}

static Status take_transposed(Input *input, Walk *walk, Memory into, size_t size) {
    char chunk[CHUNK_BYTES];
    for (size_t left = into.bytes; left > 0;) {
        size_t bytes = left < sizeof chunk ? left : sizeof chunk;
        TRY(take(input, chunk, bytes));
        for (size_t at = 0; at < bytes; at += size) {
            memcpy(memory_address(into) + walk->offset, chunk + at, size);
            step(walk);
        }
        left -= bytes;
    }
    return STATUS_OK;
}

static void reverse_each(Memory memory, size_t size) {
    char *end = memory_address(memory) + memory.bytes;
    for (char *element = memory_address(memory); element < end; element += size) {
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            char kept = element[low];
            element[low] = element[high];
            element[high] = kept;
        }
    }
}

static Walk read_walk(lua_State *L, size_t size, size_t bytes) {
    Walk walk = {.axes = option_push(L, LAYOUT, "fortran_shape") ? lua_rawlen(L, -1) : 0};
    if (walk.axes > SHAPE_MOST_AXES)
        raise_error(L, "an array has at most %d dimensions", SHAPE_MOST_AXES);
    size_t stride = size;
    for (size_t axis = walk.axes; axis-- > 0;) {
        lua_rawgeti(L, -1, (lua_Integer)axis + 1);
        walk.extent[axis] =
            (size_t)value_integer(L, -1, "an extent", 1, (lua_Integer)(bytes / stride));
        lua_pop(L, 1);
        walk.stride[axis] = stride;
        stride *= walk.extent[axis];
    }
    return walk;
}

static Input open_input(lua_State *L, size_t bytes) {
    lua_Integer offset = option_integer(L, LAYOUT, "offset", 0, LUA_MAXINTEGER, -1);
    if (lua_type(L, FROM) == LUA_TSTRING) {
        luaL_argcheck(L, offset >= 0 && (size_t)offset + bytes <= lua_rawlen(L, FROM), FROM,
                      "too short");
        return (Input){.bytes = lua_tostring(L, FROM) + offset};
    }
    const luaL_Stream *stream = luaL_checkudata(L, FROM, LUA_FILEHANDLE);
    if (offset >= 0 && fseeko(stream->f, (off_t)offset, SEEK_SET) != 0)
        raise_error(L, "%s", strerror(errno));
    return (Input){.file = stream->f};
}

int array_read(lua_State *L) {
    Element element = element_check(L, TYPE);
    size_t size = element_size(element);
    size_t bytes = (size_t)option_integer(L, LAYOUT, "bytes", 0, LUA_MAXINTEGER, 0);
    if (bytes == 0 || bytes % size != 0)
        raise_error(L, "%zu bytes do not make one or more whole elements of %s", bytes,
                    element_name(element));
    Walk walk = read_walk(L, size, bytes);
    Input input = open_input(L, bytes);
    Buffer *buffer = buffer_push(L, NULL, PLACE_HOST, element, bytes / size);
    Memory memory = buffer->memory;
    if (option_push(L, LAYOUT, "shape")) {
        Shape shape = shape_check(L, -1, buffer->count);
        buffer_set_shape(L, buffer, &shape);
    }
    lua_pop(L, 1);
    raise_unless_ok(L, walk.axes > 1 ? take_transposed(&input, &walk, memory, size)
                                     : take(&input, memory_address(memory), bytes));
    if (option_boolean(L, LAYOUT, "big_endian"))
        reverse_each(memory, size);
    return 1;
}
