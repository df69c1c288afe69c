#include "bindings/lua/buffer/expect.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/buffer/expect_function.h"
#include "bindings/lua/buffer/transfer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/keys.h"

/* Tables that nest deeper than this are taken to contain themselves. */
enum { DEEPEST = 32 };

/* The stack's places of one value under comparison, and of its path from the top, as "[2].loss". */
typedef struct {
    int got, wanted, mask, path;
    Tolerance tolerance;
    int depth;
} Pair;

Tolerance expect_read_tolerance(lua_State *L, int index) {
    Tolerance tolerance = {.rtol = option_number(L, index, "rtol", 0),
                           .atol = option_number(L, index, "atol", 0)};
    tolerance.has_rtol = option_push(L, index, "rtol");
    tolerance.has_atol = option_push(L, index, "atol");
    lua_pop(L, 2);
    if (tolerance.rtol < 0 || tolerance.atol < 0)
        raise_error(L, "rtol and atol cannot be negative");
    return tolerance;
}

void expect_push_scalar(lua_State *L, int index) {
    double number = lua_isboolean(L, index) ? lua_toboolean(L, index) : lua_tonumber(L, index);
    Element element = lua_isboolean(L, index)                    ? ELEMENT_BOOL
                      : lua_isinteger(L, index)                  ? ELEMENT_I64
                      : isnan(number) || (float)number == number ? ELEMENT_F32
                                                                 : ELEMENT_F64;
    Bits bits = element_check_value(L, index, element);
    Buffer *buffer = buffer_push_unwatched(L, NULL, element, 1);
    element_store(element, memory_address(buffer->memory), 0, bits);
}

static void require_ok(lua_State *L, const Pair *pair, Status status) {
    const char *path = lua_tostring(L, pair->path);
    if (status == STATUS_FAILED)
        status_set("expect failed%s%s: %s", *path ? " at " : "", path, status_message());
    raise_unless_ok(L, status);
}

static Tensor settled_tensor(lua_State *L, int index, const char *what) {
    const Buffer *buffer = buffer_check(L, index, what);
    buffer_settle(L, buffer, "expect");
    return buffer_tensor(buffer);
}

static void read_mask(lua_State *L, const Pair *pair, const Tensor *got, Tensor *mask) {
    *mask = settled_tensor(L, pair->mask, "where");
    if (!element_serves_as(mask->element, ELEMENT_U8))
        raise_error(L, "where must be a buffer of u8 or bool, not %s", element_name(mask->element));
    require_ok(L, pair, compare_require_alike(got, mask, "the mask"));
}

/* An integer is compared as one where it can be: a double holds only 53 bits. */
static void want_constant(lua_State *L, int index, Expectation *expected) {
    Element element = expected->got->element;
    expected->constant_type = element;
    if (!element_is_float(element) && element_from_lua(L, index, element, &expected->constant))
        return;
    expected->constant_type = ELEMENT_F64;
    expected->constant = double_to_bits(lua_tonumber(L, index));
}

static void compare_buffer(lua_State *L, const Pair *pair, int got_index) {
    Tensor got = settled_tensor(L, got_index, "expect's first argument"), wanted = {0}, mask = {0};
    Expectation expected = {.got = &got, .tolerance = pair->tolerance};
    if (!lua_isnil(L, pair->mask)) {
        read_mask(L, pair, &got, &mask);
        expected.mask = &mask;
    }
    if (resource_test(L, pair->wanted, &buffer_class)) {
        wanted = settled_tensor(L, pair->wanted, "expect's second argument");
        expected.wanted = &wanted;
        require_ok(L, pair, compare_require_alike(&got, &wanted, "what is wanted"));
    } else if (lua_type(L, pair->wanted) == LUA_TNUMBER ||
               (lua_isboolean(L, pair->wanted) && got.element == ELEMENT_BOOL)) {
        want_constant(L, pair->wanted, &expected);
    } else if (!lua_isfunction(L, pair->wanted)) {
        raise_error(L, "expect compares with a number, a buffer or a function, not %s",
                    value_text(L, pair->wanted));
    }
    const Buffer *buffer = lua_touserdata(L, got_index);
    require_ok(L, pair,
               compare_require_precision(got.element, buffer->most_rtol,
                                         expected.wanted ? expected.wanted->element : ELEMENT_ANY));
    Outcome outcome;
    if (lua_isfunction(L, pair->wanted))
        outcome = expect_function(L, got_index, pair->wanted, pair->mask, pair->tolerance);
    else
        raise_unless_ok(L, compare_tensors(&expected, &outcome));
    const ExpectListener *listener = state_of(L)->expect_listener;
    if (listener)
        listener->tell(listener->context, &expected, &outcome);
    require_ok(L, pair, outcome_status(&outcome, &got));
}

static void compare_pair(lua_State *L, const Pair *pair);

/* Pushes the part of a value that goes with the key: a table's own, or else the same for all. */
static int push_part(lua_State *L, int whole, int key) {
    lua_pushvalue(L, lua_istable(L, whole) ? key : whole);
    if (lua_istable(L, whole))
        lua_rawget(L, whole);
    return lua_gettop(L);
}

/* Of the key on top of the stack. */
static void compare_item(lua_State *L, const Pair *whole) {
    int key = lua_gettop(L);
    Pair item = {.tolerance = whole->tolerance, .depth = whole->depth + 1};
    item.got = push_part(L, whole->got, key);
    item.wanted = push_part(L, whole->wanted, key);
    item.mask = push_part(L, whole->mask, key);
    lua_pushfstring(L, lua_type(L, key) == LUA_TSTRING ? "%s.%s" : "%s[%s]",
                    lua_tostring(L, whole->path), luaL_tolstring(L, key, NULL));
    item.path = lua_gettop(L);
    compare_pair(L, &item);
    lua_settop(L, key);
}

static void compare_table(lua_State *L, const Pair *pair) {
    if (pair->depth > DEEPEST)
        raise_error(L, "expect was given a table that contains itself");
    if (resource_test(L, pair->wanted, &buffer_class))
        require_ok(L, pair, status_failed("it is a table, and a buffer is wanted"));
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, pair->got); count++) {
        lua_pop(L, 1);
        compare_item(L, pair);
    }
    if (count == 0 && !lua_istable(L, pair->wanted))
        require_ok(L, pair, status_failed("it is an empty table"));
    /* What is wanted and missing. */
    for (lua_pushnil(L); lua_istable(L, pair->wanted) && lua_next(L, pair->wanted);) {
        lua_pop(L, 1);
        lua_pushvalue(L, -1);
        bool is_missing = lua_rawget(L, pair->got) == LUA_TNIL;
        lua_pop(L, 1);
        if (is_missing)
            compare_item(L, pair);
    }
}

static void compare_pair(lua_State *L, const Pair *pair) {
    int type = lua_type(L, pair->got);
    bool is_missing = pair->depth > 0 && (type == LUA_TNIL || lua_isnil(L, pair->wanted));
    bool is_text = pair->depth > 0 && type == LUA_TSTRING;
    if (is_missing || (is_text && !lua_rawequal(L, pair->got, pair->wanted))) {
        const char *got = value_text(L, pair->got), *wanted = value_text(L, pair->wanted);
        require_ok(L, pair, status_failed("it is %s, wanted %s", got, wanted));
    } else if (type == LUA_TTABLE) {
        compare_table(L, pair);
    } else if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) {
        expect_push_scalar(L, pair->got);
        compare_buffer(L, pair, lua_gettop(L));
    } else if (!is_text) {
        compare_buffer(L, pair, pair->got);
    }
}

int expect_values(lua_State *L) {
    static const char *const known[] = {"rtol", "atol", "equal_nan", "where", NULL};
    enum { GOT = 1, WANTED, OPTIONS, MASK, PATH };
    Pair pair = {.got = GOT, .wanted = WANTED, .mask = MASK, .path = PATH};
    lua_settop(L, OPTIONS);
    if (lua_isnil(L, OPTIONS)) {
        lua_pushnil(L);
    } else {
        keys_check(L, OPTIONS, known, "expect");
        pair.tolerance = expect_read_tolerance(L, OPTIONS);
        pair.tolerance.equal_nan = option_boolean(L, OPTIONS, "equal_nan");
        option_push(L, OPTIONS, "where");
    }
    lua_pushliteral(L, "");
    state_of(L)->activity.looks++;
    compare_pair(L, &pair);
    return 0;
}
