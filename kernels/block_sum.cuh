// Sums across a warp and across a block, by shuffles. Every thread must take part.
#pragma once

template <class T> __device__ T warp_sum(T value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0u, value, distance);
    return value;
}

// For a block of whole warps. The first warp gets the sum.
template <class T> __device__ T block_sum(T value) {
    __shared__ T of_warp[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32)
        value = warp_sum(threadIdx.x < blockDim.x / 32 ? of_warp[threadIdx.x] : T(0));
    return value;
}
