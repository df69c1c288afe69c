// Reads a working set of `count` 16-byte pieces round and round, and adds the sum of all the words
// that were read to *total. A block reads `loads` pieces for each of its threads, beginning where
// the block before it ends.
#include "block_sum.cuh"

constexpr int IN_FLIGHT = 8; // `loads` is a multiple of this

// A warp that ran ahead of the others would in effect have a smaller working set. IN_STEP keeps the
// warps together.
template <bool IN_STEP, class Load>
__device__ void sweep(unsigned *total, unsigned count, int loads, Load load) {
    unsigned at = (blockIdx.x * blockDim.x * loads + threadIdx.x) % count;
    unsigned step = blockDim.x % count, sum = 0;
#pragma unroll 1
    for (int done = 0; done < loads; done += IN_FLIGHT) {
        uint4 pieces[IN_FLIGHT];
        for (uint4 &piece : pieces) {
            piece = load(at);
            at = min(at + step, at + step - count); // the second wraps while it would be negative
        }
        if (IN_STEP)
            __syncthreads();
        for (uint4 piece : pieces)
            sum += piece.x + piece.y + piece.z + piece.w;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

__global__ void __launch_bounds__(1024, 1)
    sweep_shared(unsigned *total, const uint4 *set, unsigned count, int loads) {
    extern __shared__ uint4 copy[];
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        copy[i] = set[i];
    __syncthreads();
    sweep<false>(total, count, loads, [](unsigned i) { return copy[i]; });
}

__global__ void __launch_bounds__(1024, 1)
    sweep_l1(unsigned *total, const uint4 *set, unsigned count, int loads) {
    sweep<true>(total, count, loads, [=](unsigned i) { return __ldca(set + i); });
}

// __ldcg bypasses L1.
__global__ void sweep_l2(unsigned *total, const uint4 *set, unsigned count, int loads) {
    sweep<true>(total, count, loads, [=](unsigned i) { return __ldcg(set + i); });
}

// __ldcv fetches from the host each time, whatever the caches hold.
__global__ void sweep_host(unsigned *total, const uint4 *set, unsigned count, int loads) {
    sweep<true>(total, count, loads, [=](unsigned i) { return __ldcv(set + i); });
}
