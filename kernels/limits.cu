// Kernels that each run into one limit. Every thread writes a word that the script can predict, and
// so check.

// Copies words that lie `stride` apart.
__global__ void gather(unsigned *out, const unsigned *in, unsigned stride) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i * stride];
}

// The same with no gaps, and four words at a time.
__global__ void copy(uint4 *out, const uint4 *in) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i];
}

__device__ float count_up(float sum, float step, int steps) {
#pragma unroll 32
    for (int i = 0; i < steps; i++)
        sum = fmaf(step, step, sum);
    return sum;
}

// Counts to `steps`, given a `one` that the compiler cannot see through.
__global__ void count(unsigned *out, float one, int steps) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = count_up(0, one, steps);
}

// The same, but the threads of a warp take it in turns, four at a time.
__global__ void count_in_turns(unsigned *out, float one, int steps) {
    float sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < 8; turn++) {
        if (threadIdx.x % 8 == turn)
            sum = count_up(sum, one, steps);
        __syncwarp();
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Each thread adds up a row of ones, so a warp reads a column, which is all in one bank.
__global__ void sum_rows(unsigned *out, int rounds) {
    __shared__ volatile unsigned tile[32][32];
    for (int i = threadIdx.x; i < 32 * 32; i += blockDim.x)
        tile[i / 32][i % 32] = 1;
    __syncthreads();
    unsigned sum = 0;
    for (int i = 0; i < 32 * rounds; i++)
        sum += tile[threadIdx.x % 32][i % 32];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Keeps 128 values live, though its launch bounds allow each thread only 64 registers.
__global__ void __launch_bounds__(1024) juggle(unsigned *out, unsigned one, int rounds) {
    enum { VALUES = 128 };
    unsigned values[VALUES], sum = 0;
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        values[i] = threadIdx.x + i;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < VALUES; i++)
            values[i] = values[i] * one + 1;
    }
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        sum += values[i] - threadIdx.x - i;
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum / VALUES;
}

// Each warp reads a chain of zeros, in which each load's address depends on the load before.
__global__ void walk(unsigned *out, const unsigned *zeros, unsigned hops) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, warps = gridDim.x * blockDim.x / 32;
    unsigned at = thread / 32, seen = 0;
    for (unsigned i = 0; i < hops; i++) {
        unsigned word = zeros[8 * at];
        at += warps + word;
        seen += 1 + word;
    }
    out[thread] = seen;
}
