/* The one buffer class: typed elements in host, pinned or device memory of any back end. */
#ifndef GPUBENCH_BUFFER_H
#define GPUBENCH_BUFFER_H

#include "bindings/base/tensor/guard.h"
#include "bindings/lua/buffer/storage.h"
#include "bindings/lua/scope.h"

typedef struct {
    Resource resource; /* its back end is NULL for pageable host memory */
    Memory memory;     /* includes any gaps between strided elements */
    Element element;
    size_t count;
    Shape *shape;      /* NULL for a flat buffer; buffer_shape handles both */
    Storage *storage;  /* NULL for a module's global */
    Guard *guard;      /* NULL for none */
    bool owns_memory;  /* holds its storage: false for a view, or a module's global */
    bool is_read_only; /* foreign code may mark its own arrays so */
    double most_rtol;  /* of a function's result: see compare_require_precision */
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

static inline bool buffer_is_strided(const Buffer *buffer) {
    return buffer->shape && buffer->shape->is_strided;
}

Tensor buffer_tensor(const Buffer *buffer);

/* Its memory from the element at coordinates 0, which is what code that takes strides expects. */
Memory buffer_from_origin(const Buffer *buffer);

/* Raises if it is strided. `call` names what needs C order. */
void buffer_require_c_order(lua_State *L, const Buffer *buffer, const char *call);

/* Raises if it is read-only. */
void buffer_require_writable(lua_State *L, const Buffer *buffer);

/* The memory of some elements of a buffer in C order. */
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

/* The same for the runner's own use, on that device or the host. It has no guards, and is not among
 * the case's allocations. */
Buffer *buffer_push_unwatched(lua_State *L, const Backend *device, Element element, size_t count);

/* A script's alloc(type, count). The buffer starts as 0xFF bytes, except inside `run`. */
int buffer_alloc(lua_State *L, const Backend *backend, Place place);

/* Pushes a buffer over memory that the resource at `owner` holds. */
Buffer *buffer_push_borrowed(lua_State *L, int owner, Memory memory, Element element);

/* Pushes a buffer over elements that foreign code owns, at `address` in `place`: that of the
 * element at coordinates 0. `backend` is NULL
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

/* Copies the other buffer's dimensions, if it has a shape, but not its strides. */
void buffer_take_shape(lua_State *L, Buffer *buffer, const Buffer *other);

/* Starts the case's table of what has been allocated outside `run`, from buffer to { order, place
 * }. Its keys are weak, and it is in Lua's registry under this name. */
#define BUFFER_ALLOCATIONS "gpubench.allocations"
void buffer_forget_allocations(lua_State *L);

#endif
