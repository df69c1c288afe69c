// Reads a working set of `count` 16-byte pieces round and round, `loads` of them in each thread,
// and adds the sum of all the words that were read to *total.
#include "block_sum.cuh"

constexpr int IN_FLIGHT = 8; // `loads` is a multiple of this

// `readers` threads go round together, and this one is number `reader` of them.
template <class Load>
__device__ void sweep(unsigned *total, unsigned count, int loads, unsigned reader, unsigned readers,
                      Load load) {
    unsigned at = reader % count, step = readers % count, sum = 0;
#pragma unroll 1
    for (int done = 0; done < loads; done += IN_FLIGHT) {
        uint4 pieces[IN_FLIGHT];
        for (uint4 &piece : pieces) {
            piece = load(at);
            at = min(at + step, at + step - count); // the second wraps while it would be negative
        }
        for (uint4 piece : pieces)
            sum += piece.x + piece.y + piece.z + piece.w;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

// In these two every block reads the whole set.
__global__ void __launch_bounds__(1024)
    sweep_shared(unsigned *total, const uint4 *set, unsigned count, int loads) {
    extern __shared__ uint4 copy[];
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        copy[i] = set[i];
    __syncthreads();
    sweep(total, count, loads, threadIdx.x, blockDim.x, [](unsigned i) { return copy[i]; });
}

__global__ void __launch_bounds__(1024)
    sweep_l1(unsigned *total, const uint4 *set, unsigned count, int loads) {
    sweep(total, count, loads, threadIdx.x, blockDim.x,
          [=](unsigned i) { return __ldca(set + i); });
}

// In these two the blocks divide the set among them. __ldcg passes L1 by, and __ldcv L2 as well.
__global__ void __launch_bounds__(1024)
    sweep_l2(unsigned *total, const uint4 *set, unsigned count, int loads) {
    sweep(total, count, loads, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x,
          [=](unsigned i) { return __ldcg(set + i); });
}

__global__ void __launch_bounds__(1024)
    sweep_host(unsigned *total, const uint4 *set, unsigned count, int loads) {
    sweep(total, count, loads, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x,
          [=](unsigned i) { return __ldcv(set + i); });
}
