// The kernels behind fill and expect.
#include "bindings/element_math.h"

extern "C" __global__ void gpubench_fill(void *data, Bits count, Pattern pattern) {
    Bits stride = (Bits)gridDim.x * blockDim.x;
#pragma unroll 1
    for (Bits i = (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        element_store(pattern.element, data, i, pattern_at(&pattern, i));
}

extern "C" __global__ void gpubench_compare(const void *got, const void *wanted, Bits count,
                                            Comparison how, Mismatches *found) {
    Bits stride = (Bits)gridDim.x * blockDim.x, wrong = 0, first = 0;
#pragma unroll 1
    for (Bits i = (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        if (!comparison_passes(&how, got, wanted, i) && wrong++ == 0)
            first = i;
    }
    if (wrong) {
        atomicAdd(&found->count, wrong);
        atomicMin(&found->first, first);
    }
}
