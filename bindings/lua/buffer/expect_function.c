#include "bindings/lua/buffer/expect_function.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/buffer/transfer.h"
#include "bindings/lua/element.h"

/* The function's values are gathered, and compared, about so many at a time. */
enum { CHUNK = 1 << 20 };

typedef struct {
    int function;
    size_t first, count;
    Element element;
    void *got;
    unsigned char *mask; /* NULL for none */
    Bits *numbers;       /* what is wanted, as doubles */
    void *integers;      /* the same in the buffer's own type */
    bool are_integers;   /* whether that type holds them all */
} Chunk;

static void ask(lua_State *L, Chunk *chunk) {
    chunk->are_integers = !element_is_float(chunk->element);
    for (size_t i = 0; i < chunk->count; i++) {
        if (chunk->mask && !chunk->mask[i])
            continue;
        lua_pushvalue(L, chunk->function);
        lua_pushinteger(L, (lua_Integer)chunk->first + (lua_Integer)i);
        lua_call(L, 1, 1);
        bool is_flag = lua_isboolean(L, -1) && chunk->element == ELEMENT_BOOL;
        if (lua_type(L, -1) != LUA_TNUMBER && !is_flag)
            raise_error(L, "expect's function gave %s for element %zu, not a number",
                        value_text(L, -1), chunk->first + i);
        Bits bits = 0;
        bool fits =
            !element_is_float(chunk->element) && element_from_lua(L, -1, chunk->element, &bits);
        chunk->are_integers &= fits;
        if (fits)
            element_store(chunk->element, chunk->integers, i, bits);
        chunk->numbers[i] =
            double_to_bits(fits ? element_to_double(chunk->element, bits) : lua_tonumber(L, -1));
        lua_pop(L, 1);
    }
}

static Tensor on_host(void *data, Element element, size_t count) {
    return tensor_flat(region_on_host(data, count * element_size(element)), element);
}

static Status compare_chunk(const Chunk *chunk, size_t row, Tolerance tolerance, Outcome *all) {
    Tensor got = on_host(chunk->got, chunk->element, chunk->count);
    Tensor mask = on_host(chunk->mask, ELEMENT_U8, chunk->count);
    Tensor wanted = chunk->are_integers ? on_host(chunk->integers, chunk->element, chunk->count)
                                        : on_host(chunk->numbers, ELEMENT_F64, chunk->count);
    Expectation expected = {.got = &got,
                            .wanted = &wanted,
                            .mask = chunk->mask ? &mask : NULL,
                            .tolerance = tolerance,
                            .row_length = row};
    Outcome part;
    TRY(compare_tensors(&expected, &part));
    outcome_add(all, part, chunk->first);
    return STATUS_OK;
}

/* The function may have freed the buffer since the last chunk. */
static void read_chunk(lua_State *L, int index, const Chunk *chunk, void *to) {
    const Buffer *buffer = buffer_check(L, index, "what is compared");
    raise_unless_ok(L, buffer_read(buffer, chunk->first, chunk->count, to));
}

Outcome expect_function(lua_State *L, int got, int function, int mask, Tolerance tolerance) {
    Tensor whole = buffer_tensor(lua_touserdata(L, got));
    size_t row = compare_row_length(&whole);
    row = row < CHUNK ? row : CHUNK;
    /* The last chunk also takes what is left of a row. */
    size_t step = CHUNK / row * row, room = whole.count < step + row ? whole.count : step + row;
    got = buffer_in_c_order(L, got);
    mask = lua_isnil(L, mask) ? 0 : buffer_in_c_order(L, mask);
    Chunk chunk = {.function = function, .element = whole.element};
    chunk.got = lua_newuserdatauv(L, room * element_size(whole.element), 0);
    chunk.integers = lua_newuserdatauv(L, room * element_size(whole.element), 0);
    chunk.numbers = lua_newuserdatauv(L, room * sizeof(Bits), 0);
    chunk.mask = mask ? lua_newuserdatauv(L, room, 0) : NULL;
    Outcome all = {0};
    for (; chunk.first < whole.count; chunk.first += chunk.count) {
        chunk.count = whole.count - chunk.first <= room ? whole.count - chunk.first : step;
        read_chunk(L, got, &chunk, chunk.got);
        if (mask)
            read_chunk(L, mask, &chunk, chunk.mask);
        ask(L, &chunk);
        raise_unless_ok(L, compare_chunk(&chunk, row, tolerance, &all));
    }
    raise_unless_ok(L, resource_usable(lua_touserdata(L, got)));
    return all;
}
