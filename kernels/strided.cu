// Reads in which neighbouring threads are `stride` words apart.

// From device memory. Each thread has four loads in flight, and the grid covers `out` exactly.
__global__ void gather(unsigned *__restrict__ out, const unsigned *__restrict__ in, size_t stride) {
    size_t first = (size_t)blockIdx.x * blockDim.x * 4 + threadIdx.x;
    for (int j = 0; j < 4; j++)
        out[first + j * blockDim.x] = in[(first + j * blockDim.x) * stride];
}

// From shared memory. Each thread sums the 32 words from lane * stride on, `rounds` times.
__global__ void banks(unsigned *sums, const unsigned *in, unsigned n, unsigned stride, int rounds) {
    extern __shared__ unsigned words[];
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x)
        words[i] = in[i];
    __syncthreads();
    const volatile unsigned *own = words + threadIdx.x % 32 * stride;
    unsigned sum = 0;
    for (int round = 0; round < rounds; round++) {
        for (int j = 0; j < 32; j++)
            sum += own[j];
    }
    sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
