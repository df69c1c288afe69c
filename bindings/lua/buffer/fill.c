#include "bindings/lua/buffer/fill.h"

#include "bindings/base/element_data.h"
#include "bindings/lua/buffer/transfer.h"
#include "bindings/lua/buffer/watch.h"
#include "bindings/lua/element.h"
#include "bindings/lua/keys.h"
#include "bindings/lua/stream.h"

enum { CHUNK_BYTES = 4 << 20 };

/* The sequence does not depend on the case, so cases that are compared get the same data. */
void buffer_seed_fills(lua_State *L, Bits seed) {
    state_of(L)->buffers.seed = seed;
    state_of(L)->buffers.fills_made = 0;
    storage_free_unheld();
}

static void read_float_range(lua_State *L, int options, Pattern *pattern) {
    Element element = pattern->element;
    double min = option_number(L, options, "min", 0), max = option_number(L, options, "max", 1);
    Bits lowest = element_from_double(element, min), highest = element_from_double(element, max);
    if (!isfinite(element_to_double(element, lowest) - element_to_double(element, highest)))
        raise_error(L, "the range from %g to %g does not fit %s", min, max, element_name(element));
    if (element_to_double(element, lowest) < min)
        lowest = element_step(element, lowest, true);
    if (element_to_double(element, highest) >= max)
        highest = element_step(element, highest, false);
    pattern->min = min;
    pattern->width = max - min;
    pattern->lowest = element_to_double(element, lowest);
    pattern->highest = element_to_double(element, highest);
    if (!(pattern->lowest <= pattern->highest))
        raise_error(L, "no %s is at least min (%g) and below max (%g)", element_name(element), min,
                    max);
}

static void read_integer_range(lua_State *L, int options, Pattern *pattern) {
    Element element = pattern->element;
    bool is_signed = element_is_signed(element);
    Bits max = element_all_ones(element), min = is_signed ? ~max : 0;
    if (option_push(L, options, "min"))
        min = element_check_value(L, -1, element);
    if (option_push(L, options, "max"))
        max = element_check_value(L, -1, element);
    lua_pop(L, 2);
    if (is_signed ? (long long)min > (long long)max : min > max)
        raise_error(L, "min is above max");
    pattern->base = min;
    pattern->span = max - min + 1;
}

static Bits read_seed(lua_State *L, int options) {
    Buffers *buffers = &state_of(L)->buffers;
    Bits seed = random_bits(buffers->seed, buffers->fills_made++);
    if (option_push(L, options, "seed"))
        seed = random_bits(~(Bits)value_integer(L, -1, "seed", LUA_MININTEGER, LUA_MAXINTEGER), 0);
    lua_pop(L, 1);
    return seed;
}

static void read_normal(lua_State *L, int options, Pattern *pattern) {
    static const char *const known[] = {"mean", "std", "seed", NULL};
    keys_check(L, options, known, "fill \"normal\"");
    pattern->kind = PATTERN_NORMAL;
    /* A separate random sequence, so that it is independent of a "random" fill with the same seed.
     */
    pattern->seed = random_bits(read_seed(L, options), 0);
    pattern->mean = option_number(L, options, "mean", 0);
    pattern->std = option_number(L, options, "std", 1);
    element_range(pattern->element, &pattern->lowest, &pattern->highest);
    if (!(pattern->mean >= pattern->lowest && pattern->mean <= pattern->highest))
        raise_error(L, "a mean of %g does not fit %s", pattern->mean,
                    element_name(pattern->element));
    if (!isfinite(pattern->std) || pattern->std < 0)
        raise_error(L, "std must be a finite number, 0 or more, not %g", pattern->std);
}

static void read_random(lua_State *L, int options, Pattern *pattern) {
    static const char *const known[] = {"min", "max", "seed", NULL};
    keys_check(L, options, known, "fill");
    pattern->kind = PATTERN_RANDOM;
    pattern->seed = read_seed(L, options);
    if (element_is_float(pattern->element))
        read_float_range(L, options, pattern);
    else
        read_integer_range(L, options, pattern);
}

static Pattern read_pattern(lua_State *L, Element element, int options) {
    Pattern pattern = {.element = element, .kind = PATTERN_CONSTANT};
    const char *name = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (strcmp(name, "random") == 0)
        read_random(L, options, &pattern);
    else if (strcmp(name, "normal") == 0)
        read_normal(L, options, &pattern);
    else if (strcmp(name, "iota") == 0)
        pattern.kind = PATTERN_IOTA;
    else if (lua_type(L, 2) == LUA_TNUMBER || (lua_isboolean(L, 2) && element == ELEMENT_BOOL))
        pattern.base = element_check_value(L, 2, element);
    else if (!lua_isfunction(L, 2))
        raise_error(L,
                    "fill takes a number, \"random\", \"normal\", \"iota\" or a function, not %s",
                    value_text(L, 2));
    return pattern;
}

static Bits call_function(lua_State *L, Element element, size_t i) {
    Bits bits = 0;
    lua_pushvalue(L, 2);
    lua_pushinteger(L, (lua_Integer)i);
    lua_call(L, 1, 1);
    if (!element_from_lua(L, -1, element, &bits))
        raise_error(L, "fill's function gave %s for element %zu, which does not fit %s",
                    value_text(L, -1), i, element_name(element));
    lua_pop(L, 1);
    return bits;
}

static Bits compute(const Pattern *pattern, size_t i) {
    return pattern->kind == PATTERN_NORMAL ? normal_at(pattern, i) : pattern_at(pattern, i);
}

/* If `pattern` is NULL, the values come from the function at index 2. */
static void fill_on_host(lua_State *L, Buffer *buffer, const Pattern *pattern, Queue *queue) {
    Element element = buffer->element;
    bool by_function = !pattern;
    size_t room = buffer->memory.bytes < CHUNK_BYTES ? buffer->memory.bytes : CHUNK_BYTES;
    size_t most = room / element_size(element);
    buffer_settle(L, buffer, "a fill made on the host");
    void *chunk = lua_newuserdatauv(L, room, 0);
    for (size_t first = 0; first < buffer->count; first += most) {
        size_t count = buffer->count - first < most ? buffer->count - first : most;
        for (size_t i = 0; i < count; i++)
            element_store(element, chunk, i,
                          by_function ? call_function(L, element, first + i)
                                      : compute(pattern, first + i));
        /* The script's function may have freed the buffer, or the stream. */
        raise_unless_ok(L, resource_usable(&buffer->resource));
        Memory to = buffer_slice(buffer, first, count);
        if (!buffer_on_device(buffer)) {
            memcpy(memory_address(to), chunk, to.bytes);
            continue;
        }
        const Backend *backend = buffer->resource.backend;
        queue = queue ? stream_optional(L, 4, backend) : NULL;
        activity_enqueue(state_of(L), backend, queue, WORK_HOST_COPY);
        raise_unless_ok(
            L, backend->copy(backend->state, to, (Memory){PLACE_HOST, chunk, 0, to.bytes}, queue));
    }
}

static void fill_memory(lua_State *L, Buffer *buffer, const Pattern *pattern, Queue *queue) {
    const Backend *backend = buffer->resource.backend;
    if (!buffer_on_device(buffer) || !backend->fill || !pattern) {
        fill_on_host(L, buffer, pattern, queue);
        return;
    }
    activity_enqueue(state_of(L), backend, queue, WORK_KERNEL);
    raise_unless_ok(L, backend->fill(backend->state, buffer->memory, pattern, queue));
}

void buffer_fill_with(lua_State *L, Buffer *buffer, const Pattern *pattern) {
    fill_memory(L, buffer, pattern, NULL);
}

/* Where the order of the elements matters, or there are gaps, a strided buffer takes a copy. */
static void fill_elements(lua_State *L, Buffer *buffer, const Pattern *pattern, Queue *queue) {
    Tensor tensor = buffer_tensor(buffer);
    bool is_ordered = !pattern || pattern->kind == PATTERN_IOTA;
    if (!tensor.shape.is_strided || (!is_ordered && tensor_is_dense(&tensor))) {
        fill_memory(L, buffer, pattern, queue);
        return;
    }
    Buffer *copy =
        buffer_push_unwatched(L, region_device(tensor.region), buffer->element, buffer->count);
    fill_memory(L, copy, pattern, queue);
    raise_unless_ok(L, resource_usable(&buffer->resource));
    buffer_assign(L, buffer, copy, queue ? stream_optional(L, 4, buffer->resource.backend) : NULL);
}

int buffer_fill(lua_State *L) {
    Buffer *buffer = buffer_check(L, 1, "fill's self");
    const Backend *backend = buffer->resource.backend;
    /* From here on the options are at 3 and the stream at 4, whichever were given. */
    lua_settop(L, 4);
    if (!lua_istable(L, 3)) {
        lua_newtable(L);
        lua_insert(L, 3);
        lua_remove(L, lua_isnil(L, 4) ? 4 : 5);
    }
    Pattern pattern = read_pattern(L, buffer->element, 3);
    lua_pushnil(L);
    bool takes_options = pattern.kind == PATTERN_RANDOM || pattern.kind == PATTERN_NORMAL;
    if (!takes_options && lua_next(L, 3))
        raise_error(L, "only fill \"random\" and fill \"normal\" take options");
    Queue *queue = stream_optional(L, 4, backend);
    buffer_require_writable(L, buffer);
    activity_keep(L, 1);
    fill_elements(L, buffer, lua_isfunction(L, 2) ? NULL : &pattern, queue);
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    if (takes_options)
        lua_pushlstring(L, (const char *)&pattern, sizeof pattern);
    watch_tell(L, takes_options ? "draw" : "write", takes_options ? 2 : 1);
    return 1;
}
