#include "bindings/lua/element.h"

#include "bindings/base/element_data.h"
#include "bindings/lua/raise.h"

#include <float.h>

/* Small floats get one unit in the last place. The wide ones get room for a few operations. */
static const struct {
    const char *name;
    double tolerance;
} types[ELEMENT_ANY] = {
    {"i8", 0},     {"u8", 0},      {"i16", 0},    {"u16", 0},        {"i32", 0},
    {"u32", 0},    {"i64", 0},     {"u64", 0},    {"f8e4m3", 0.125}, {"f8e5m2", 0.25},
    {"f16", 1e-3}, {"bf16", 8e-3}, {"f32", 1e-5}, {"f64", 1e-12},
};

const char *element_name(Element element) {
    return types[element].name;
}

double element_tolerance(Element element) {
    return types[element].tolerance;
}

double element_underflow_tolerance(Element element, double rtol) {
    /* Lua's numbers are f64, so one of those is never rounded. */
    if (!element_is_float(element) || element == ELEMENT_F64)
        return 0;
    int fraction_bits =
        element == ELEMENT_F32 ? FLT_MANT_DIG - 1 : small_float(element).fraction_bits;
    double step = element_to_double(element, 1);
    double least_normal = ldexp(step, fraction_bits);
    return fmin(step / 2, rtol * least_normal);
}

Element element_check(lua_State *L, int index) {
    const char *name = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : "";
    for (Element element = 0; element < ELEMENT_ANY; element++) {
        if (strcmp(name, types[element].name) == 0)
            return element;
    }
    raise_error(L,
                "the type must be one of i8 u8 i16 u16 i32 u32 i64 u64 f8e4m3 f8e5m2 f16 bf16 f32 "
                "f64, not %s",
                value_text(L, index));
}

bool element_from_lua(lua_State *L, int index, Element element, Bits *bits) {
    if (lua_type(L, index) != LUA_TNUMBER)
        return false;
    double number = lua_tonumber(L, index);
    if (element_is_float(element)) {
        *bits = element_from_double(element, number);
        return !isfinite(number) || isfinite(element_to_double(element, *bits));
    }
    if (element == ELEMENT_U64 && number >= 0x1p63 && number < 0x1p64 && !lua_isinteger(L, index)) {
        *bits = (Bits)number;
        return true;
    }
    int whole = 0;
    lua_Integer integer = lua_tointegerx(L, index, &whole);
    *bits = (Bits)integer;
    return whole && element_to_integer(element, *bits) == integer;
}

Bits element_check_value(lua_State *L, int index, Element element) {
    Bits bits = 0;
    if (!element_from_lua(L, index, element, &bits))
        raise_error(L, "%s does not fit %s", value_text(L, index), element_name(element));
    return bits;
}

void element_push(lua_State *L, Element element, Bits bits) {
    if (element_is_float(element))
        lua_pushnumber(L, element_to_double(element, bits));
    else
        lua_pushinteger(L, element_to_integer(element, bits));
}

void element_range(Element element, double *lowest, double *highest) {
    if (element_is_float(element)) {
        *highest = element_to_double(element, element_from_double(element, INFINITY) - 1);
        *lowest = -*highest;
    } else {
        *highest = element_to_double(element, element_round(element, INFINITY));
        *lowest = element_to_double(element, element_round(element, -INFINITY));
    }
}

Bits element_step(Element element, Bits bits, bool up) {
    Bits sign = 1ULL << (8 * element_size(element) - 1);
    if ((bits & ~sign) == 0)
        return up ? 1 : sign | 1;
    return ((bits & sign) == 0) == up ? bits + 1 : bits - 1;
}
