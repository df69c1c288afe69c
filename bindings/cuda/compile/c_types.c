#include "bindings/cuda/compile/c_types.h"

#include <string.h>

static const CType c_types[] = {
    {"char", ELEMENT_I8, 1, false},
    {"signed char", ELEMENT_I8, 1, false},
    {"unsigned char", ELEMENT_U8, 1, false},
    {"short", ELEMENT_I16, 1, false},
    {"unsigned short", ELEMENT_U16, 1, false},
    {"int", ELEMENT_I32, 1, false},
    {"unsigned int", ELEMENT_U32, 1, false},
    {"long", ELEMENT_I64, 1, false},
    {"unsigned long", ELEMENT_U64, 1, false},
    {"long long", ELEMENT_I64, 1, false},
    {"unsigned long long", ELEMENT_U64, 1, false},
    {"__nv_fp8_e4m3", ELEMENT_F8E4M3, 1, false},
    {"__nv_fp8_e5m2", ELEMENT_F8E5M2, 1, false},
    {"__half", ELEMENT_F16, 1, false},
    {"__nv_bfloat16", ELEMENT_BF16, 1, false},
    {"float", ELEMENT_F32, 1, false},
    {"double", ELEMENT_F64, 1, false},
    {"float2", ELEMENT_F32, 2, false},
    {"float4", ELEMENT_F32, 4, false},
    {"double2", ELEMENT_F64, 2, false},
    {"int2", ELEMENT_I32, 2, false},
    {"int4", ELEMENT_I32, 4, false},
    {"uint2", ELEMENT_U32, 2, false},
    {"uint4", ELEMENT_U32, 4, false},
    {"__half2", ELEMENT_F16, 2, false},
    {"__nv_bfloat162", ELEMENT_BF16, 2, false},
    {"int8_t", ELEMENT_I8, 1, true},
    {"uint8_t", ELEMENT_U8, 1, true},
    {"int16_t", ELEMENT_I16, 1, true},
    {"uint16_t", ELEMENT_U16, 1, true},
    {"int32_t", ELEMENT_I32, 1, true},
    {"uint32_t", ELEMENT_U32, 1, true},
    {"int64_t", ELEMENT_I64, 1, true},
    {"uint64_t", ELEMENT_U64, 1, true},
    {"size_t", ELEMENT_U64, 1, true},
    {"ssize_t", ELEMENT_I64, 1, true},
    {"ptrdiff_t", ELEMENT_I64, 1, true},
    {"intptr_t", ELEMENT_I64, 1, true},
    {"uintptr_t", ELEMENT_U64, 1, true},
    {"uint", ELEMENT_U32, 1, true},
    {"half", ELEMENT_F16, 1, true},
    {"nv_bfloat16", ELEMENT_BF16, 1, true},
    {"cufftHandle", ELEMENT_I32, 1, true},
    {"cufftReal", ELEMENT_F32, 1, true},
    {"half2", ELEMENT_F16, 2, true},
    {"cuComplex", ELEMENT_F32, 2, true},
    {"cufftComplex", ELEMENT_F32, 2, true},
    {"cuDoubleComplex", ELEMENT_F64, 2, true},
    {"cufftDoubleComplex", ELEMENT_F64, 2, true},
};

const CType *c_type_named(const char *name) {
    for (size_t i = 0; i < sizeof c_types / sizeof *c_types; i++) {
        if (strcmp(name, c_types[i].name) == 0)
            return &c_types[i];
    }
    return NULL;
}
