/* The one buffer class: typed elements in host, pinned or device memory of any back end. */
#ifndef GPUBENCH_BUFFER_H
#define GPUBENCH_BUFFER_H

#include "bindings/base/tensor/guard.h"
#include "bindings/lua/buffer/storage.h"
#include "bindings/lua/scope.h"

enum { SHAPE_MOST_AXES = 64 }; /* as in NumPy */

/* In C order, without gaps. Rank 0 is one element. */
typedef struct {
    int rank;
    int64_t extents[SHAPE_MOST_AXES];
} Shape;

typedef struct {
    Resource resource; /* its back end is NULL for pageable host memory */
    Memory memory;
    Element element;
    size_t count;
    Shape *shape;     /* NULL for a flat one; buffer_shape reads either */
    Storage *storage; /* NULL for a module's global */
    Guard *guard;     /* NULL for none */
    bool owns_memory; /* holds its storage: false for a view, or a module's global */
} Buffer;

extern const ResourceClass buffer_class;

static inline Buffer *buffer_check(lua_State *L, int index, const char *what) {
    return resource_check(L, index, &buffer_class, what);
}

static inline bool buffer_on_device(const Buffer *buffer) {
    return buffer->memory.place == PLACE_DEVICE;
}

static inline Region buffer_region(const Buffer *buffer) {
    return (Region){buffer->resource.backend, buffer->memory};
}

static inline Memory buffer_slice(const Buffer *buffer, size_t first, size_t count) {
    size_t size = element_size(buffer->element);
    Memory slice = buffer->memory;
    slice.offset += first * size;
    slice.bytes = count * size;
    return slice;
}

/* Pushes a new buffer, whose contents are undefined. */
Buffer *buffer_push(lua_State *L, const Backend *backend, Place place, Element element,
                    size_t count);

/* The same from a script's (type, count) at 1 and 2. It starts as 0xFF bytes, except in `run`. */
int buffer_alloc(lua_State *L, const Backend *backend, Place place);

/* Pushes a buffer over memory that the resource at `owner` holds. */
void buffer_push_borrowed(lua_State *L, int owner, Memory memory, Element element);

/* Pushes a buffer over elements that foreign code owns, at `address` in `place`. `backend` is NULL
 * for PLACE_HOST. The lender's release, unless NULL, is called exactly once, even if this raises:
 * when the buffer is freed or its case ends, and every hold has gone. storage.h tells on which
 * thread. A shape without elements is an error. */
Buffer *buffer_push_foreign(lua_State *L, const Backend *backend, Place place, void *address,
                            Element element, const Shape *shape, Lender lender);

/* Keeps a usable buffer's memory, past :free() and the end of its case, until
 * storage_let_go(*held). It fails for a module's global. A back end's memory still ends when its
 * device is closed. */
Status buffer_hold(const Buffer *buffer, Storage **held);

Shape buffer_shape(const Buffer *buffer);

/* The shape must have the buffer's number of elements. NULL changes nothing. */
void buffer_set_shape(lua_State *L, Buffer *buffer, const Shape *shape);

/* The list of dimensions at `index`, which must make `count` elements. */
Shape shape_check(lua_State *L, int index, size_t count);

/* Pushes the shape as Python writes a tuple. */
const char *shape_text(lua_State *L, const Shape *shape);

/* Allocation inside `run` is being measured, and so gets neither poison nor guards. */
void buffer_set_in_run(bool in_run);

/* Starts the case's table of what buffer_alloc has poisoned, from buffer to { order, place }. Its
 * keys are weak, and it is in Lua's registry under this name. */
#define BUFFER_ALLOCATIONS "gpubench.allocations"
void buffer_forget_allocations(lua_State *L);

/* buffer:save is refused unless scripts are trusted, and writes nothing on a dry run. */
void buffer_set_trusted(bool trusted);
void buffer_set_dry(bool dry);

/* Waits until the host may use the buffer's contents. `call` names the binding that asks. */
void buffer_settle(lua_State *L, const Buffer *buffer, const char *call);

/* Copies elements to pageable memory, once the buffer is settled. */
Status buffer_read(const Buffer *buffer, size_t first, size_t count, void *to);

/* The methods that live in other files. */
int buffer_fill(lua_State *L);
int buffer_memset(lua_State *L);
int buffer_copy_from(lua_State *L);
int buffer_download(lua_State *L);
int buffer_convert(lua_State *L);
int buffer_save(lua_State *L);
int buffer_reshape(lua_State *L);
int buffer_list_shape(lua_State *L);

/* Starts the sequence of random fills again, as a case begins. */
void buffer_seed_fills(Bits seed);

#endif
