// Adds each word `repeats` times to one of `count` counters, chosen by the word's low bits. The
// count is a power of two.
__device__ void tally(unsigned *counters, unsigned count, const unsigned *words, unsigned n,
                      int repeats) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        unsigned word = words[i];
        for (int j = 0; j < repeats; j++)
            atomicAdd(&counters[word & (count - 1)], word);
    }
}

__global__ void in_global(unsigned *counters, unsigned count, const unsigned *words, unsigned n,
                          int repeats) {
    tally(counters, count, words, n, repeats);
}

// Each block has counters of its own, and adds them to the common ones at the end.
__global__ void in_shared(unsigned *counters, unsigned count, const unsigned *words, unsigned n,
                          int repeats) {
    extern __shared__ unsigned own[];
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        own[i] = 0;
    __syncthreads();
    tally(own, count, words, n, repeats);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        atomicAdd(&counters[i], own[i]);
}
