// Each block computes one output of a row's Fourier transform from the definition, and also copies
// the value that `spectra` has at that place. The places are spread over all the rows. For blocks
// of whole warps.
#include "block_sum.cuh"

__global__ void sample_dft(float2 *got, float2 *want, const float2 *spectra, const float2 *signals,
                           size_t n, size_t rows) {
    size_t place = blockIdx.x * 0x9E3779B97F4A7C15ull / 8 % (n * rows), k = place % n;
    double real = 0, imaginary = 0, sine, cosine;
    for (size_t j = threadIdx.x; j < n; j += blockDim.x) {
        float2 x = signals[place - k + j];
        sincospi(-2.0 * (j * k % n) / n, &sine, &cosine);
        real += x.x * cosine - x.y * sine;
        imaginary += x.x * sine + x.y * cosine;
    }
    real = block_sum(real);
    __syncthreads();
    imaginary = block_sum(imaginary);
    if (threadIdx.x == 0) {
        got[blockIdx.x] = spectra[place];
        want[blockIdx.x] = make_float2(real, imaginary);
    }
}
