#include "bindings/cuda/device/names.h"

#include <stddef.h>

#define CUDA_RESULT(name, code)
#define CUDA_ATTRIBUTE(name, code) {name, code},
const CudaName cuda_attribute_names[] = {
#include "cuda_names.inc"
    {NULL, 0}};
#undef CUDA_RESULT
#undef CUDA_ATTRIBUTE

const char *cuda_result_name(long long result) {
#define CUDA_ATTRIBUTE(name, code)
#define CUDA_RESULT(name, code)                                                                    \
    case code: return name;
    switch (result) {
#include "cuda_names.inc"
    default: return "unrecognized error code";
    }
}
