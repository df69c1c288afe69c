/* Element types as scripts see them: their names, and Lua numbers to and from their bits. */
#ifndef GPUBENCH_ELEMENT_H
#define GPUBENCH_ELEMENT_H

#include "bindings/base/tensor/tensor.h"

#include <lua.h>

/* The type whose name is at `index`, or an error. */
Element element_check(lua_State *L, int index);

/* False unless the value is a number that fits: a whole one in range for an integer type, and for
 * a float type one that does not round to infinity. A negative integer stands for a u64 past 2^63.
 * A bool takes 0, 1 or a boolean. */
bool element_from_lua(lua_State *L, int index, Element element, Bits *bits);

/* The same, but raises. */
Bits element_check_value(lua_State *L, int index, Element element);

void element_push(lua_State *L, Element element, Bits bits);

/* The least and the greatest finite value. That of a 64-bit integer is rounded up. */
void element_range(Element element, double *lowest, double *highest);

/* The value of a float type next to `bits`, upwards or downwards. */
Bits element_step(Element element, Bits bits, bool up);

#endif
