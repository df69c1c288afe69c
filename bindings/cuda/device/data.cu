// The kernels behind fill "normal" and convert.
#include "bindings/base/element_data.h"

extern "C" __global__ void gpubench_normal(void *data, Bits count, Pattern pattern) {
    Bits stride = (Bits)gridDim.x * blockDim.x;
#pragma unroll 1
    for (Bits i = (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        element_store(pattern.element, data, i, normal_at(&pattern, i));
}

extern "C" __global__ void gpubench_convert(void *target, const void *source, Bits count,
                                            Element to, Element from) {
    Bits stride = (Bits)gridDim.x * blockDim.x;
#pragma unroll 1
    for (Bits i = (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        element_store(to, target, i, element_convert(to, from, element_load(from, source, i)));
}
