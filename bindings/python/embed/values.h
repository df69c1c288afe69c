/* Values between Lua and Python, in the forms that ../values.py reads and writes. */
#ifndef GPUBENCH_PYTHON_VALUES_H
#define GPUBENCH_PYTHON_VALUES_H

#include "bindings/lua/scope.h"
#include "bindings/python/cpython.h"

/* A resource that holds a reference. */
typedef struct {
    Resource resource;
    PyObject *object;
} Handle;

/* The release of every class of Handle. */
void handle_release(Resource *resource);

/* The block of a function, and that of a bound function. */
typedef struct {
    PyObject *object;
} Reference;

void reference_release(void *block);

/* Calls the function `name` of bridge/requests.py with `subject`, unless that is NULL, and the
 * `count` values from `first`. It pushes the answer, or raises. Tables must not contain themselves.
 */
void values_request(lua_State *L, const char *name, PyObject *subject, int first, int count);

/* The same for an answer that is an object: it pushes nothing, and gives a new reference. */
PyObject *values_request_object(lua_State *L, const char *name, PyObject *subject, int first,
                                int count);

/* Pushes what stands for a result on a dry device. A script that looks into it is skipped. */
void values_push_stand_in(lua_State *L);

#endif
