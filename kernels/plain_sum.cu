// Adds `weight` times the sum of the words to *total, modulo 2^32. Faster sums are checked by it.
__global__ void plain_sum(unsigned *total, const unsigned *words, size_t n, unsigned weight) {
    size_t threads = (size_t)gridDim.x * blockDim.x;
    unsigned sum = 0;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads)
        sum += words[i];
    atomicAdd(total, weight * sum);
}
