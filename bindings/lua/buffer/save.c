#include "bindings/lua/buffer/save.h"

#include "bindings/lua/buffer/transfer.h"
#include "bindings/lua/element.h"
#include "bindings/system/dry_run.h"
#include "bindings/system/replacement.h"

#include <errno.h>

enum { CHUNK_BYTES = 4 << 20, DATA_ALIGNMENT = 64 };

typedef struct {
    const Buffer *buffer;
    const char *description;
    void *chunk;
    size_t chunk_count;
} Saving;

/* A type that NumPy lacks is opaque to it. A comment, which it skips, tells host.load the name. */
static const char *push_description(lua_State *L, const Buffer *buffer) {
    Element element = buffer->element;
    bool opaque = element == ELEMENT_BF16 || element == ELEMENT_F8E4M3 || element == ELEMENT_F8E5M2;
    int size = (int)element_size(element);
    int kind = opaque                       ? 'V'
               : element == ELEMENT_BOOL    ? 'b'
               : element_is_float(element)  ? 'f'
               : element_is_signed(element) ? 'i'
                                            : 'u';
    Shape shape = buffer_shape(buffer);
    return lua_pushfstring(L, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }%s%s",
                           opaque || size == 1 ? '|' : '<', kind, size, shape_text(&shape).text,
                           opaque ? " # gpubench: " : "", opaque ? element_name(element) : "");
}

static Status write_bytes(FILE *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size ? STATUS_OK : status_failed("%s", strerror(errno));
}

static Status write_header(FILE *file, const char *description) {
    unsigned char start[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, 0, 0};
    size_t blocks = (sizeof start + strlen(description)) / DATA_ALIGNMENT + 1;
    size_t length = blocks * DATA_ALIGNMENT - sizeof start;
    start[sizeof start - 2] = (unsigned char)length;
    start[sizeof start - 1] = (unsigned char)(length >> 8);
    TRY(write_bytes(file, start, sizeof start));
    if (fprintf(file, "%-*s\n", (int)length - 1, description) < 0)
        return status_failed("%s", strerror(errno));
    return STATUS_OK;
}

static Status write_array(FILE *file, void *context) {
    const Saving *saving = context;
    const Buffer *buffer = saving->buffer;
    TRY(write_header(file, saving->description));
    for (size_t first = 0; first < buffer->count; first += saving->chunk_count) {
        size_t left = buffer->count - first;
        size_t count = left < saving->chunk_count ? left : saving->chunk_count;
        TRY(buffer_read(buffer, first, count, saving->chunk));
        TRY(write_bytes(file, saving->chunk, count * element_size(buffer->element)));
    }
    return STATUS_OK;
}

static Status save(lua_State *L, const Buffer *buffer, const char *path) {
    size_t room = buffer->memory.bytes < CHUNK_BYTES ? buffer->memory.bytes : CHUNK_BYTES;
    Saving saving = {.buffer = buffer, .chunk_count = room / element_size(buffer->element)};
    saving.description = push_description(L, buffer);
    saving.chunk = lua_newuserdatauv(L, room, 0);
    return replacement_write(path, write_array, &saving);
}

int buffer_save(lua_State *L) {
    const Buffer *buffer = buffer_check(L, 1, "save's self");
    const char *path = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (!*path || strlen(path) != lua_rawlen(L, 2))
        raise_error(L, "save takes a file's name, not %s", value_text(L, 2));
    if (!state_of(L)->buffers.may_save)
        raise_error(L, "save writes a file, which needs --trust");
    buffer_settle(L, buffer, "save");
    buffer = lua_touserdata(L, buffer_in_c_order(L, 1));
    Status status = is_dry_run() ? replacement_check(path) : save(L, buffer, path);
    if (status != STATUS_OK) {
        status_set("cannot save %s: %s", path, status_message());
        raise_status(L, status);
    }
    lua_settop(L, 1);
    return 1;
}
