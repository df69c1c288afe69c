#include "bindings/lua/kernel/arguments.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/pointer.h"

/* One argument that is being converted; its Lua value is on top of the stack. */
typedef struct {
    const KernelHandle *kernel;
    size_t position; /* in args, from 1 */
    const Parameter *parameter;
    Argument *argument;
    Bits *bits; /* room for a scalar's value */
} Conversion;

static _Noreturn void refuse(lua_State *L, const Conversion *c, const char *wanted) {
    /* `wanted` may have been pushed above the value. */
    int value = lua_type(L, -1) == LUA_TSTRING && lua_tostring(L, -1) == wanted ? -2 : -1;
    const char *got = resource_test(L, value, &buffer_class)
                          ? lua_pushfstring(L, "a %s", luaL_tolstring(L, value, NULL))
                          : value_text(L, value);
    raise_error(L, "argument %zu of %s must be %s, not %s", c->position, c->kernel->name, wanted,
                got);
}

static void check_reachable(lua_State *L, const Conversion *c, const Resource *resource,
                            Place place) {
    const Backend *backend = c->kernel->resource.backend;
    if (place == PLACE_HOST || (resource->backend && resource->backend != backend))
        refuse(
            L, c,
            lua_pushfstring(L, "in %s%s memory", backend->name, backend->pins ? " or pinned" : ""));
}

static void convert_buffer(lua_State *L, const Conversion *c) {
    const Parameter *parameter = c->parameter;
    const Pointer *pointer = resource_test(L, -1, &pointer_class);
    const Buffer *buffer = resource_test(L, -1, &buffer_class);
    bool typed = parameter->kind == PARAMETER_BUFFER && parameter->element != ELEMENT_ANY;
    if (pointer && c->kernel->resource.backend->has_addresses) {
        check_reachable(L, c, &pointer->resource, pointer->place);
        c->argument->memory = (Memory){pointer->place, (void *)(uintptr_t)pointer->address, 0, 0};
    } else if (buffer && (!typed || element_serves_as(buffer->element, parameter->element))) {
        check_reachable(L, c, &buffer->resource, buffer->memory.place);
        c->argument->memory = buffer_from_origin(buffer);
    } else {
        refuse(L, c,
               typed ? lua_pushfstring(L, "a buffer of %s", element_name(parameter->element))
                     : "a buffer");
    }
    Memory memory = c->argument->memory;
    size_t offset = pointer ? pointer->address : memory.offset;
    if (parameter->alignment && offset % parameter->alignment != 0)
        raise_error(L, "argument %zu of %s must begin at a multiple of %u bytes", c->position,
                    c->kernel->name, parameter->alignment);
}

static void convert_number(lua_State *L, const Conversion *c, Element element) {
    bool negative = lua_type(L, -1) == LUA_TNUMBER && lua_tonumber(L, -1) < 0;
    if (!element_from_lua(L, -1, element, c->bits) || (negative && !element_is_signed(element)))
        refuse(L, c, lua_pushfstring(L, "a number that fits %s", element_name(element)));
    c->argument->value = c->bits;
}

/* Compiled code gives only sizes. An integer then passes as one, and a float as a float,
 * unless the parameter's element is U64: it is then known to be an integer of some kind. */
static void convert_untyped(lua_State *L, const Conversion *c) {
    uint32_t size = c->parameter->size;
    bool scalar = size == 1 || size == 2 || size == 4 || size == 8;
    bool whole = c->parameter->element == ELEMENT_U64 && lua_type(L, -1) == LUA_TNUMBER;
    if (size == sizeof(uint64_t) && lua_isuserdata(L, -1)) {
        convert_buffer(L, c);
    } else if (scalar && (whole || lua_isinteger(L, -1))) {
        Element signed_type = (Element)(2 * __builtin_ctz(size));
        convert_number(L, c, lua_tonumber(L, -1) < 0 ? signed_type : signed_type + 1);
    } else if (lua_type(L, -1) == LUA_TNUMBER && (size == 4 || size == 8)) {
        convert_number(L, c, size == 4 ? ELEMENT_F32 : ELEMENT_F64);
    } else {
        refuse(L, c, lua_pushfstring(L, "a value of %d bytes", (int)size));
    }
}

/* Text that merely has the right length is not taken for a number: "1024" is no int. */
static bool convert_bytes(lua_State *L, const Conversion *c) {
    ParameterKind kind = c->parameter->kind;
    const Opaque *opaque = resource_test(L, -1, &opaque_class);
    if (kind != PARAMETER_BYTES && kind != PARAMETER_UNTYPED)
        return false;
    if (opaque && opaque->size == c->parameter->size)
        c->argument->value = opaque->bytes;
    else if (lua_type(L, -1) == LUA_TSTRING && lua_rawlen(L, -1) == c->parameter->size)
        c->argument->value = lua_tostring(L, -1);
    return c->argument->value != NULL;
}

static void convert(lua_State *L, const Conversion *c) {
    *c->argument = (Argument){.size = c->parameter->size};
    if (convert_bytes(L, c))
        return;
    switch (c->parameter->kind) {
    case PARAMETER_BUFFER: convert_buffer(L, c); break;
    case PARAMETER_NUMBER: convert_number(L, c, c->parameter->element); break;
    case PARAMETER_UNTYPED: convert_untyped(L, c); break;
    case PARAMETER_BOOLEAN:
        if (!lua_isboolean(L, -1))
            refuse(L, c, "true or false");
        *c->bits = (Bits)lua_toboolean(L, -1);
        c->argument->value = c->bits;
        break;
    case PARAMETER_BYTES:
        refuse(
            L, c,
            lua_pushfstring(L, "a string of %d bytes (from string.pack)", (int)c->parameter->size));
    }
}

/* The greatest index, so that a nil among the arguments is reported as one. */
static size_t count_arguments(lua_State *L, int args) {
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, args); lua_pop(L, 1)) {
        if (!lua_isinteger(L, -2) || lua_tointeger(L, -2) < 1)
            raise_error(L, "args must be a list, in the order of the kernel's parameters");
        count = lua_tointeger(L, -2) > count ? lua_tointeger(L, -2) : count;
    }
    return (size_t)count;
}

/* The parameter for the value on top of the stack: the next free one. If the signature lists
 * buffers first, it is the next free buffer for a buffer, and the next free scalar otherwise.
 */
static size_t choose_parameter(lua_State *L, const Signature *signature, const bool *taken) {
    bool is_buffer = resource_test(L, -1, &buffer_class) != NULL;
    size_t first_free = signature->count;
    for (size_t i = 0; i < signature->count; i++) {
        if (taken[i])
            continue;
        if (!signature->buffers_first ||
            (signature->parameters[i].kind == PARAMETER_BUFFER) == is_buffer)
            return i;
        first_free = i < first_free ? i : first_free;
    }
    return first_free;
}

const Argument *arguments_read(lua_State *L, int args, const KernelHandle *kernel, int launch,
                               bool *uses_host) {
    const Signature *signature = kernel->resource.backend->signature(kernel->kernel);
    size_t count = count_arguments(L, args);
    if (count != signature->count)
        raise_error(L, "%s takes %zu argument%s, but args has %zu", kernel->name, signature->count,
                    signature->count == 1 ? "" : "s", count);
    Argument *arguments =
        lua_newuserdatauv(L, count * (sizeof *arguments + sizeof(Bits) + sizeof(bool)), 0);
    Bits *bits = (Bits *)(arguments + count);
    bool *taken = memset(bits + count, 0, count * sizeof(bool));
    for (size_t position = 1; position <= count; position++) {
        lua_rawgeti(L, args, (lua_Integer)position);
        size_t i = choose_parameter(L, signature, taken);
        taken[i] = true;
        Resource *resource = resource_test(L, -1, NULL);
        if (resource && resource_usable(resource) != STATUS_OK)
            raise_error(L, "argument %zu of %s: %s", position, kernel->name, status_message());
        convert(
            L, &(Conversion){kernel, position, &signature->parameters[i], &arguments[i], &bits[i]});
        if (resource)
            resource_need(L, launch, -1);
        *uses_host |= !arguments[i].value && arguments[i].memory.place == PLACE_PINNED;
        lua_pop(L, 1);
    }
    return arguments;
}
