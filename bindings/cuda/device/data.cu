// The kernels behind fill "normal" and the back end's `assign`.
#include "bindings/base/element_data.h"

extern "C" __global__ void gpubench_normal(void *data, Bits count, Pattern pattern) {
    Bits stride = (Bits)gridDim.x * blockDim.x;
#pragma unroll 1
    for (Bits i = (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        element_store(pattern.element, data, i, normal_at(&pattern, i));
}

extern "C" __global__ void gpubench_assign(const ElementWalk to, const ElementWalk from, Bits count) {
    Bits stride = (Bits)gridDim.x * blockDim.x;
#pragma unroll 1
    for (Bits i = (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        walk_assign(&to, &from, i);
}
