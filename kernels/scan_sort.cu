// A plain scan and a plain sort of words, and the kernels that judge any scan or sort.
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

// Undoes a scan.
__global__ void differences(unsigned *out, const unsigned *sums, size_t n) {
    size_t i = own_index();
    if (i < n)
        out[i] = sums[i] - (i > 0 ? sums[i - 1] : 0);
}

__device__ unsigned scramble(unsigned word) {
    word = (word ^ word >> 16) * 0x85EBCA6Bu;
    return word ^ word >> 13;
}

// Both faults stay 0 for a sorted copy of `in`: words out of order, and a sum that differs unless
// the two hold the same words.
__global__ void sort_faults(unsigned *faults, const unsigned *sorted, const unsigned *in, size_t n) {
    size_t i = own_index();
    if (i > 0 && i < n && sorted[i - 1] > sorted[i])
        atomicAdd(&faults[0], 1);
    unsigned difference = block_sum(i < n ? scramble(sorted[i]) - scramble(in[i]) : 0);
    if (threadIdx.x == 0)
        atomicAdd(&faults[1], difference);
}
