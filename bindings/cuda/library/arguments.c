#include "bindings/cuda/library/arguments.h"

#include "bindings/cuda/device/device.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/pointer.h"

/* A tensor map's alignment, which is the largest of any CUDA type. */
enum { VALUE_ALIGNMENT = 128 };

typedef struct {
    const HostFunction *function;
    const HostType *type;
    HostArgument *argument;
    size_t position; /* in args, from 1 */
    int value, self; /* on the stack */
} Conversion;

/* Zeros that last as long as the bound function at `self`. */
static void *new_room(lua_State *L, int self, size_t size) {
    size += VALUE_ALIGNMENT;
    char *room = memset(lua_newuserdatauv(L, size, 0), 0, size);
    foreign_keep(L, self);
    return room + -(uintptr_t)room % VALUE_ALIGNMENT;
}

static _Noreturn void refuse(lua_State *L, const Conversion *c, const char *wanted) {
    const char *got = resource_test(L, c->value, &buffer_class)
                          ? lua_pushfstring(L, "a %s", luaL_tolstring(L, c->value, NULL))
                          : value_text(L, c->value);
    raise_error(L, "argument %zu of %s must be %s, not %s", c->position, c->function->name, wanted,
                got);
}

static const Buffer *check_buffer(lua_State *L, const Conversion *c) {
    const Buffer *buffer = resource_test(L, c->value, &buffer_class);
    Element element = c->type->element;
    if (element != ELEMENT_ANY && (!buffer || !element_serves_as(buffer->element, element)))
        refuse(L, c, lua_pushfstring(L, "a buffer of %s", element_name(element)));
    if (!buffer)
        refuse(L, c, "a buffer");
    if (buffer->resource.backend && buffer->resource.backend != &cuda_backend)
        refuse(L, c, "in cuda or host memory");
    return buffer;
}

static Bits aligned(lua_State *L, const Conversion *c, Bits address) {
    if (c->type->alignment && address % c->type->alignment != 0)
        raise_error(L, "argument %zu of %s must begin at a multiple of %zu bytes", c->position,
                    c->function->name, c->type->alignment);
    return address;
}

static Bits convert_buffer(lua_State *L, const Conversion *c) {
    const Pointer *pointer = resource_test(L, c->value, &pointer_class);
    if (pointer)
        return aligned(L, c, pointer->address);
    return aligned(L, c, (uintptr_t)memory_address(buffer_from_origin(check_buffer(L, c))));
}

/* The host function itself reads and writes through a reference, so the data must be on the
 * host. */
static Bits convert_reference(lua_State *L, const Conversion *c) {
    const Buffer *buffer = resource_test(L, c->value, &buffer_class);
    if (!buffer || buffer_on_device(buffer) || buffer->memory.bytes < c->type->size)
        refuse(L, c,
               lua_pushfstring(L, "a host buffer of at least %I bytes, as it is a reference",
                               (lua_Integer)c->type->size));
    return convert_buffer(L, c);
}

static Bits convert_pointer(lua_State *L, const Conversion *c, const char *wanted) {
    const Pointer *pointer = resource_test(L, c->value, &pointer_class);
    if (!pointer || (c->type->kind == HOST_OBJECT && pointer->address == 0))
        refuse(L, c, wanted);
    return pointer->address;
}

static Bits convert_stream(lua_State *L, const Conversion *c) {
    c->argument->stream = foreign_test_stream(L, c->value);
    return c->argument->stream ? 0
                               : convert_pointer(L, c, "a stream, such as cuda.current_stream()");
}

static Bits convert_text(lua_State *L, const Conversion *c) {
    if (resource_test(L, c->value, NULL))
        return convert_buffer(L, c);
    if (lua_type(L, c->value) != LUA_TSTRING)
        refuse(L, c, "a string or a buffer");
    lua_pushvalue(L, c->value);
    foreign_keep(L, c->self);
    return (uintptr_t)lua_tostring(L, c->value);
}

static Bits convert_number(lua_State *L, const Conversion *c) {
    Element element = c->type->element;
    Bits bits = 0;
    bool negative = lua_type(L, c->value) == LUA_TNUMBER && lua_tonumber(L, c->value) < 0;
    if (!element_from_lua(L, c->value, element, &bits) || (negative && !element_is_signed(element)))
        refuse(L, c, lua_pushfstring(L, "a number that fits %s", element_name(element)));
    return bits;
}

static Bits convert_boolean(lua_State *L, const Conversion *c) {
    if (!lua_isboolean(L, c->value))
        refuse(L, c, "true or false");
    return (Bits)lua_toboolean(L, c->value);
}

static Bits convert_scalar(lua_State *L, const Conversion *c) {
    switch (c->type->kind) {
    case HOST_BUFFER: return convert_buffer(L, c);
    case HOST_REFERENCE: return convert_reference(L, c);
    case HOST_STREAM: return convert_stream(L, c);
    case HOST_TEXT: return convert_text(L, c);
    case HOST_BOOLEAN: return convert_boolean(L, c);
    case HOST_HANDLE:
    case HOST_OBJECT: return convert_pointer(L, c, "a pointer that a function returned");
    default: return convert_number(L, c);
    }
}

static void *convert_bytes(lua_State *L, const Conversion *c) {
    size_t size = c->type->size;
    const Opaque *opaque = resource_test(L, c->value, &opaque_class);
    bool is_string = lua_type(L, c->value) == LUA_TSTRING && lua_rawlen(L, c->value) == size;
    if (!is_string && !(opaque && opaque->size == size))
        refuse(L, c,
               lua_pushfstring(L, "a string of %I bytes (from string.pack)", (lua_Integer)size));
    const void *bytes = opaque ? (const void *)opaque->bytes : lua_tostring(L, c->value);
    return memcpy(new_room(L, c->self, size), bytes, size);
}

/* By the greatest index, so that a nil among the arguments is reported as one. */
static void check_count(lua_State *L, const HostFunction *function, int args) {
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, args); lua_pop(L, 1)) {
        lua_Integer position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (position < 1)
            raise_error(L, "args must be a list, in the order of the function's parameters");
        count = position > count ? position : count;
    }
    if ((size_t)count != function->count)
        raise_error(L, "%s takes %zu argument%s, but args has %lld", function->name,
                    function->count, function->count == 1 ? "" : "s", count);
}

void host_arguments_bind(lua_State *L, void *function, void *call, int args, int self) {
    const HostFunction *host = function;
    HostCall *bound = call;
    check_count(L, host, args);
    bound->arguments = new_room(L, self, host->count * sizeof *bound->arguments);
    bound->values = new_room(L, self, host->count * sizeof *bound->values);
    bound->result = new_room(L, self, host->result.size + sizeof(ffi_arg));
    for (size_t i = 0; i < host->count; i++) {
        HostArgument *argument = &bound->arguments[i];
        lua_rawgeti(L, args, (lua_Integer)i + 1);
        Conversion c = {host, &host->parameters[i], argument, i + 1, lua_gettop(L), self};
        if (c.type->kind == HOST_BYTES) {
            bound->values[i] = convert_bytes(L, &c);
        } else {
            argument->bits = convert_scalar(L, &c);
            bound->values[i] = &argument->bits;
        }
        lua_pop(L, 1);
    }
}
