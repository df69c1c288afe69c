// Scales each row of 4,096 numbers to a root mean square of 1. A block makes a row, which it keeps
// in registers between its two passes. A thread loads VECTOR numbers at a time.
#include "block_sum.cuh"

#include <cuda_bf16.h>

constexpr int COLUMNS = 4096, LOADS = (COLUMNS / VECTOR + BLOCK - 1) / BLOCK;

struct alignas(2 * VECTOR) Pack {
    __nv_bfloat16 at[VECTOR];
};

__global__ void __launch_bounds__(BLOCK) rmsnorm(const __nv_bfloat16 *x, __nv_bfloat16 *y) {
    const Pack *in = (const Pack *)(x + (size_t)blockIdx.x * COLUMNS);
    Pack *out = (Pack *)(y + (size_t)blockIdx.x * COLUMNS), held[LOADS];
    __shared__ float factor;
    float squares = 0;
#pragma unroll
    for (int load = 0; load < LOADS; load++) {
        int i = load * BLOCK + threadIdx.x;
        held[load] = i < COLUMNS / VECTOR ? in[i] : Pack{};
        for (float value : held[load].at)
            squares += value * value;
    }
    squares = block_sum(squares);
    if (threadIdx.x == 0)
        factor = rsqrtf(squares / COLUMNS + 1e-6f);
    __syncthreads();
#pragma unroll
    for (int load = 0; load < LOADS; load++) {
        int i = load * BLOCK + threadIdx.x;
        for (__nv_bfloat16 &value : held[load].at)
            value = float(value) * factor;
        if (i < COLUMNS / VECTOR)
            out[i] = held[load];
    }
}
