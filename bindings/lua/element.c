#include "bindings/lua/element.h"

#include "bindings/base/element_data.h"
#include "bindings/lua/raise.h"

Element element_check(lua_State *L, int index) {
    const char *name = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : "";
    for (Element element = 0; element <= ELEMENT_BOOL; element++) {
        if (element != ELEMENT_ANY && strcmp(name, element_name(element)) == 0)
            return element;
    }
    raise_error(L,
                "the type must be one of i8 u8 i16 u16 i32 u32 i64 u64 f8e4m3 f8e5m2 f16 bf16 f32 "
                "f64 bool, not %s",
                value_text(L, index));
}

bool element_from_lua(lua_State *L, int index, Element element, Bits *bits) {
    if (element == ELEMENT_BOOL && lua_isboolean(L, index)) {
        *bits = (Bits)lua_toboolean(L, index);
        return true;
    }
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
    return whole && (element != ELEMENT_BOOL || *bits <= 1) &&
           element_to_integer(element, *bits) == integer;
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
