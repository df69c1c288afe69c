#include "bindings/lua/buffer/expect.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/keys.h"
#include "bindings/lua/verify/findings.h"

#include <stdio.h>

enum { GOT = 1, WANTED = 2, OPTIONS = 3 };

enum {
    CHUNK = 1 << 20,         /* elements read at a time */
    MOST_CALLS = 1 << 20,    /* up to this many elements, a function is asked about each */
    END_ELEMENTS = 4096,     /* past that, about these at each end, */
    SAMPLED_ELEMENTS = 65536 /* about this many between them, and as many that look unwritten */
};

typedef struct {
    Buffer *got, *wanted; /* `wanted` is NULL for a number or a function */
    Comparison how;
    double given_atol; /* the script's own, for the message */
    Mismatches found;
    Comparison first_how; /* with the value that was wanted of the first bad element */
    size_t checked;
    size_t stride, unwritten_left, changed_left; /* for sampling */
    unsigned *hashes;                            /* see findings_hashes */
    bool hashes_are_new;
} Check;

static void read_tolerances(lua_State *L, Comparison *how) {
    static const char *const known[] = {"rtol", "atol", NULL};
    how->rtol = fmax(element_tolerance(how->element), element_tolerance(how->wanted_element));
    if (!element_is_float(how->element))
        how->rtol = 0;
    if (lua_isnil(L, OPTIONS))
        return;
    keys_check(L, OPTIONS, known, "expect");
    how->rtol = option_number(L, OPTIONS, "rtol", how->rtol);
    how->atol = option_number(L, OPTIONS, "atol", 0);
    if (how->rtol < 0 || how->atol < 0)
        raise_error(L, "rtol and atol cannot be negative");
}

/* Subnormal values are evenly spaced, so no relative tolerance covers their rounding. */
static void allow_for_underflow(Check *check) {
    Comparison *how = &check->how;
    double rounding = fmax(element_underflow_tolerance(how->element, how->rtol),
                           element_underflow_tolerance(how->wanted_element, how->rtol));
    check->given_atol = how->atol;
    how->atol = fmax(how->atol, rounding);
}

/* An integer is compared as one where it can be: a double holds only 53 bits. */
static void want_number(lua_State *L, int index, Comparison *how) {
    bool as_integer =
        !element_is_float(how->element) && element_from_lua(L, index, how->element, &how->bits);
    how->wanted_element = as_integer ? how->element : ELEMENT_F64;
    how->number = as_integer ? element_to_double(how->element, how->bits) : lua_tonumber(L, index);
    if (!as_integer)
        how->bits = double_to_bits(how->number);
}

static void note_mismatch(Check *check, size_t i) {
    if (check->found.count++ == 0) {
        check->found.first = i;
        check->first_how = check->how;
    }
}

static bool looks_unwritten(Element element, Bits bits) {
    if (element_is_float(element))
        return isnan(element_to_double(element, bits));
    return bits == ~0ULL >> (64 - 8 * element_size(element));
}

/* One seeded element of each stride is chosen, so the sample has no period to hide behind. */
static bool is_sampled(Check *check, const void *chunk, size_t first, size_t i, size_t *chosen) {
    size_t at = first + i;
    if (check->stride == 1 || at < END_ELEMENTS || check->got->count - at <= END_ELEMENTS)
        return true;
    if (at >= *chosen) {
        size_t next = at / check->stride + 1;
        *chosen = next * check->stride + random_bits(check->got->count, next) % check->stride;
        return true;
    }
    if (!check->unwritten_left ||
        !looks_unwritten(check->how.element, element_load(check->how.element, chunk, i)))
        return false;
    check->unwritten_left--;
    return true;
}

/* A sample would miss the one element that a verified call got wrong, so a block that differs from
 * the last check's is compared whole. */
static bool block_has_changed(Check *check, const void *chunk, size_t first, size_t i,
                              size_t count) {
    if (!check->hashes)
        return false;
    unsigned hash = 0, *kept = &check->hashes[(first + i) / FINDINGS_BLOCK];
    for (size_t k = i; k < count && k < i + FINDINGS_BLOCK; k++) {
        Bits bits = element_load(check->how.element, chunk, k);
        hash += sweep_hash((unsigned)bits, k, 0) + sweep_hash((unsigned)(bits >> 32), ~k, 0);
    }
    bool has_changed = !check->hashes_are_new && hash != *kept && check->changed_left > 0;
    *kept = hash;
    check->changed_left -= has_changed ? FINDINGS_BLOCK : 0;
    return has_changed;
}

static void compare_with_function(lua_State *L, Check *check, const void *chunk, size_t first,
                                  size_t count) {
    size_t chosen = first;
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        if (i % FINDINGS_BLOCK == 0)
            has_changed = block_has_changed(check, chunk, first, i, count);
        if (!is_sampled(check, chunk, first, i, &chosen) && !has_changed)
            continue;
        lua_pushvalue(L, WANTED);
        lua_pushinteger(L, (lua_Integer)first + (lua_Integer)i);
        lua_call(L, 1, 1);
        if (lua_type(L, -1) != LUA_TNUMBER)
            raise_error(L, "expect's function gave %s for element %zu, not a number",
                        value_text(L, -1), first + i);
        want_number(L, -1, &check->how);
        lua_pop(L, 1);
        check->checked++;
        if (!comparison_passes(&check->how, chunk, NULL, i, &check->found))
            note_mismatch(check, first + i);
    }
}

static void compare_on_host(lua_State *L, Check *check) {
    size_t total = check->got->count, most = total < CHUNK ? total : CHUNK;
    void *got = lua_newuserdatauv(L, most * element_size(check->got->element), 0);
    void *wanted =
        check->wanted ? lua_newuserdatauv(L, most * element_size(check->wanted->element), 0) : NULL;
    check->stride = total > MOST_CALLS ? total / SAMPLED_ELEMENTS : 1;
    check->unwritten_left = check->changed_left = SAMPLED_ELEMENTS;
    if (check->stride > 1 && lua_isfunction(L, WANTED))
        check->hashes = findings_hashes(L, total, &check->hashes_are_new);
    for (size_t first = 0; first < total; first += most) {
        size_t count = total - first < most ? total - first : most;
        raise_unless_ok(L, resource_usable(&check->got->resource));
        raise_unless_ok(L, buffer_read(check->got, first, count, got));
        if (lua_isfunction(L, WANTED)) {
            compare_with_function(L, check, got, first, count);
            continue;
        }
        if (check->wanted)
            raise_unless_ok(L, buffer_read(check->wanted, first, count, wanted));
        for (size_t i = 0; i < count; i++) {
            if (!comparison_passes(&check->how, got, wanted, i, &check->found))
                note_mismatch(check, first + i);
        }
        check->checked += count;
    }
}

static bool device_can_compare(lua_State *L, const Check *check) {
    const Backend *backend = check->got->resource.backend;
    if (!buffer_on_device(check->got) || !backend->compare || lua_isfunction(L, WANTED))
        return false;
    return !check->wanted ||
           (buffer_on_device(check->wanted) && check->wanted->resource.backend == backend);
}

static Bits read_element(lua_State *L, Buffer *buffer, size_t i) {
    Bits bits = 0;
    raise_unless_ok(L, resource_usable(&buffer->resource));
    raise_unless_ok(L, buffer_read(buffer, i, 1, &bits));
    return bits;
}

static void format_element(char text[32], Element element, Bits bits) {
    double number = element_to_double(element, bits);
    if (isnan(number))
        snprintf(text, 32, "NaN");
    else if (element_is_float(element))
        snprintf(text, 32, "%.*g", element == ELEMENT_F64 ? 16 : 9, number);
    else if (element == ELEMENT_U64)
        snprintf(text, 32, "%llu", bits);
    else
        snprintf(text, 32, "%lld", element_to_integer(element, bits));
}

static _Noreturn void report(lua_State *L, const Check *check) {
    const Comparison *how = &check->first_how;
    size_t first = check->found.first;
    Bits bits = read_element(L, check->got, first);
    char got[32], wanted[32], tolerance[64] = "";
    format_element(got, how->element, bits);
    format_element(wanted, how->wanted_element,
                   check->wanted ? read_element(L, check->wanted, first) : how->bits);
    if (how->rtol > 0 || how->atol > 0)
        snprintf(tolerance, sizeof tolerance, " (rtol %g, atol %g)", how->rtol, check->given_atol);
    bool poison = bits == ~0ULL >> (64 - 8 * element_size(how->element));
    raise_error(L, "expect failed: element %zu is %s%s, wanted %s%s; %llu of %zu %s wrong", first,
                got, poison ? " (never written?)" : "", wanted, tolerance, check->found.count,
                check->checked,
                check->checked < check->got->count ? "sampled elements are" : "are");
}

int expect_buffer(lua_State *L) {
    lua_settop(L, OPTIONS);
    Check check = {.got = buffer_check(L, GOT, "expect's first argument")};
    check.how.element = check.how.wanted_element = check.got->element;
    if (resource_test(L, WANTED, &buffer_class)) {
        check.wanted = buffer_check(L, WANTED, "expect's second argument");
        check.how.wanted_element = check.wanted->element;
        if (check.wanted->count != check.got->count)
            raise_error(L, "expect needs buffers of one length, not %zu and %zu", check.got->count,
                        check.wanted->count);
        buffer_settle(L, check.wanted, "expect");
    } else if (lua_type(L, WANTED) != LUA_TNUMBER && !lua_isfunction(L, WANTED)) {
        raise_error(L, "expect compares with a number, a buffer or a function, not %s",
                    value_text(L, WANTED));
    }
    read_tolerances(L, &check.how);
    allow_for_underflow(&check);
    if (lua_type(L, WANTED) == LUA_TNUMBER)
        want_number(L, WANTED, &check.how);
    buffer_settle(L, check.got, "expect");

    if (device_can_compare(L, &check)) {
        const Memory *wanted = check.wanted ? &check.wanted->memory : NULL;
        raise_unless_ok(L, check.got->resource.backend->compare(check.got->memory, wanted,
                                                                &check.how, &check.found));
        check.first_how = check.how;
        check.checked = check.got->count;
    } else {
        compare_on_host(L, &check);
    }
    findings_note(buffer_region(check.got), check.got->element, &check.found);
    if (check.found.count > 0)
        report(L, &check);
    return 0;
}
