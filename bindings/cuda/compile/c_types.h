/* The element types that the names of C and CUDA types stand for. It serves where there is only a
 * name, as in a symbol or a prototype; of source code, the compiler is asked. */
#ifndef GPUBENCH_CUDA_C_TYPES_H
#define GPUBENCH_CUDA_C_TYPES_H

#include "bindings/base/tensor/tensor.h"

typedef struct {
    const char *name;
    Element element;
    unsigned count; /* of elements: 4 for a float4 */
    /* A symbol never spells a typedef, so there such a name is some type of the user's own. */
    bool is_typedef;
} CType;

/* NULL for a name that is not known. */
const CType *c_type_named(const char *name);

#endif
