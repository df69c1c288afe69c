// A plain scan and a plain sort of words.
#include "block_sum.cuh"

__device__ size_t own_index() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

// The running sums within each block of 1,024, and each block's total.
__global__ void scan_blocks(unsigned *out, unsigned *totals, const unsigned *in, size_t n) {
    __shared__ unsigned of_warp[32];
    size_t i = own_index();
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = i < n ? in[i] : 0;
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned before = __shfl_up_sync(~0u, sum, distance);
        sum += lane >= distance ? before : 0;
    }
    if (lane == 31)
        of_warp[warp] = sum;
    __syncthreads();
    sum += warp_sum(lane < warp ? of_warp[lane] : 0);
    if (i < n)
        out[i] = sum;
    if (threadIdx.x == blockDim.x - 1)
        totals[blockIdx.x] = sum;
}

// `totals` now holds the running sums of the blocks' totals.
__global__ void add_totals(unsigned *out, const unsigned *totals, size_t n) {
    if (own_index() < n && blockIdx.x > 0)
        out[own_index()] += totals[blockIdx.x - 1];
}

// Merges neighbouring sorted runs of `run` words: each word finds its own place by bisection.
__global__ void merge_runs(unsigned *out, const unsigned *in, size_t n, size_t run) {
    size_t i = own_index();
    if (i >= n)
        return;
    size_t own = i / run * run, other = min(own ^ run, n), low = other, high = min(other + run, n);
    unsigned word = in[i];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (in[middle] < word || (in[middle] == word && other < own))
            low = middle + 1;
        else
            high = middle;
    }
    out[(own & ~run) + (i - own) + (low - other)] = word;
}
