/* A host function of a loaded library, and one set of arguments for it. */
#ifndef GPUBENCH_LIBRARY_FUNCTION_H
#define GPUBENCH_LIBRARY_FUNCTION_H

#include "bindings/base/element_math.h"
#include "bindings/lua/foreign/foreign.h"

#include <ffi.h>

enum { HOST_MOST_PARAMETERS = 128 };

/* As HostKind in types.lua. */
typedef enum {
    HOST_BUFFER,
    HOST_NUMBER,
    HOST_BOOLEAN,
    HOST_BYTES,
    HOST_STREAM,
    HOST_TEXT,
    HOST_HANDLE,
    HOST_REFERENCE,
    HOST_OBJECT,
    HOST_ENUM,
    HOST_VOID,
} HostKind;

typedef struct {
    HostKind kind;
    Element element;
    size_t size, alignment;
} HostType;

/* The library's own CUDA runtime. Any member may be NULL. */
typedef struct {
    int (*last_error)(void);
    const char *(*error_name)(int error);
    const char *(*error_text)(int error);
    unsigned *launched; /* set by every <<< >>> */
} HostRuntime;

/* What gpubench_library.h makes for each function. It gives what was thrown, or NULL. */
typedef const char *HostThunk(void **values, void *result);

typedef struct {
    const char *name;
    const char *status; /* the result's type, where any value but 0 is a failure */
    HostThunk *thunk;   /* of a library from source; otherwise `address` and `interface` serve */
    void (*address)(void);
    ffi_cif interface;
    ffi_type *passed[HOST_MOST_PARAMETERS];
    HostRuntime runtime;
    HostType result, parameters[HOST_MOST_PARAMETERS];
    size_t count;
} HostFunction;

typedef struct {
    Bits bits;            /* a scalar or an address */
    const Stream *stream; /* whose handle is put in `bits` for each call */
} HostArgument;

typedef struct {
    HostArgument *arguments;
    void **values; /* where each argument is */
    void *result;
} HostCall;

#endif
