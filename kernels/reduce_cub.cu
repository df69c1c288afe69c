// Adds the sum of n words to *total, with CUB's reduction for a block of 256 threads.
#include "thread_sum.cuh"

#include <cub/block/block_reduce.cuh>

__global__ void with_cub(unsigned *total, const unsigned *words, size_t n) {
    using Reduce = cub::BlockReduce<unsigned, 256>;
    __shared__ Reduce::TempStorage storage;
    unsigned sum = Reduce(storage).Sum(thread_sum(words, n));
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}
