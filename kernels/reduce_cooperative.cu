// Adds the sum of n words to *total with no atomics: the whole grid meets at a barrier, and its
// first block then sums the others' results. It needs a cooperative launch.
#include "block_sum.cuh"
#include "thread_sum.cuh"

#include <cooperative_groups.h>

__global__ void cooperative(unsigned *total, const unsigned *words, size_t n, unsigned *of_block) {
    unsigned sum = block_sum(thread_sum(words, n));
    if (threadIdx.x == 0)
        of_block[blockIdx.x] = sum;
    cooperative_groups::this_grid().sync();
    if (blockIdx.x > 0)
        return;
    sum = 0;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x)
        sum += of_block[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *total += sum;
}
