/* expect(got, want, options): raises an error unless every element is close enough. */
#ifndef GPUBENCH_EXPECT_H
#define GPUBENCH_EXPECT_H

#include "bindings/base/tensor/compare.h"

#include <lua.h>

int expect_values(lua_State *L);

/* The keys rtol and atol of the table at `index`. */
Tolerance expect_read_tolerance(lua_State *L, int index);

/* Pushes a host buffer of one element that holds the number or boolean at `index`. A float is f32
 * if that can hold it, as it then most likely came from one. */
void expect_push_scalar(lua_State *L, int index);

/* While BindingsState.expect_listener points to one, it is told of each comparison, right or wrong.
 * It must not use the Expectation's `wanted`. */
typedef struct ExpectListener {
    void (*tell)(void *context, const Expectation *expected, const Outcome *outcome);
    void *context;
} ExpectListener;

#endif
