// Applies x = x x + c to each element `steps` times: one fused multiply-add a step. For c near -1.9
// the values stay within 2 of zero but never settle, so a result depends on every step.
#ifdef WITH_HALF
#include <cuda_fp16.h>

// The halves get different addends. With one for both, the compiler picks a form of the instruction
// that only one of Hopper's two FP16 pipes takes, and the rate halves.
__device__ __half2 step(__half2 x, float c) {
    return __hfma2(x, x, __floats2half2_rn(c, c + 0.01f));
}
#endif

template <class T> __device__ T step(T x, float c) {
    return fma(x, x, T(c));
}

// Each thread has CHAINS elements, whose steps do not wait for each other. The grid covers the
// array exactly.
template <class T, int CHAINS> __global__ void chains(T *out, const T *in, float c, int steps) {
    size_t first = (size_t)blockIdx.x * blockDim.x * CHAINS + threadIdx.x;
    T x[CHAINS];
    for (int j = 0; j < CHAINS; j++)
        x[j] = in[first + j * blockDim.x];
#pragma unroll 64
    for (int i = 0; i < steps; i++) {
        for (int j = 0; j < CHAINS; j++)
            x[j] = step(x[j], c);
    }
    for (int j = 0; j < CHAINS; j++)
        out[first + j * blockDim.x] = x[j];
}

template <class T> __global__ void plain(T *out, const T *in, float c, int steps, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    T x = in[i];
    while (steps--)
        x = step(x, c);
    out[i] = x;
}
