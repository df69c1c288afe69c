// Sums of n words modulo 2^32, from naive to tuned. Each adds its answer to *total, and is for
// blocks of 256 threads.
#include "block_sum.cuh"
#include "thread_sum.cuh"

constexpr int BLOCK = 256;

__device__ unsigned own_word(const unsigned *words, size_t n) {
    size_t i = (size_t)blockIdx.x * BLOCK + threadIdx.x;
    return i < n ? words[i] : 0;
}

// Every thread adds its word to the one total.
__global__ void atomic(unsigned *total, const unsigned *words, size_t n) {
    atomicAdd(total, own_word(words, n));
}

// A tree in shared memory whose working threads are spread over all the warps.
__global__ void interleaved(unsigned *total, const unsigned *words, size_t n) {
    __shared__ unsigned sums[BLOCK];
    sums[threadIdx.x] = own_word(words, n);
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        if (threadIdx.x % (2 * gap) == 0)
            sums[threadIdx.x] += sums[threadIdx.x + gap];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, sums[0]);
}

// The working threads are neighbours, so whole warps drop out.
__global__ void sequential(unsigned *total, const unsigned *words, size_t n) {
    __shared__ unsigned sums[BLOCK];
    sums[threadIdx.x] = own_word(words, n);
    for (unsigned gap = BLOCK / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (threadIdx.x < gap)
            sums[threadIdx.x] += sums[threadIdx.x + gap];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, sums[0]);
}

// Shuffles take the place of all barriers but one.
__global__ void shuffle(unsigned *total, const unsigned *words, size_t n) {
    unsigned sum = block_sum(own_word(words, n));
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

// Each thread first sums many words by itself, 16 bytes a load.
__global__ void vector(unsigned *total, const unsigned *words, size_t n) {
    unsigned sum = block_sum(thread_sum(words, n));
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}
