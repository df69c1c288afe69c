// Kernels with each kind of name and parameter, compiled both by NVRTC and by nvcc.
#include <cuda_fp16.h>
#include <stdint.h>

struct Pair {
    int a;
    float b;
};

extern "C" __global__ void plain(float *out, int n, float x, Pair pair) {
    out[threadIdx.x] = n + x + pair.a + pair.b;
}

__global__ void typed(const __half *__restrict__ in, float *__restrict__ out, uint64_t n, float x,
                      bool add, const __grid_constant__ Pair pair, void *unused) {
    out[threadIdx.x] = add ? __half2float(in[0]) + n + x + pair.b : 0;
}

namespace outer {
namespace inner {
__global__ void deep(float *out, double x) { out[threadIdx.x] = x; }
}

template <typename T, int N> __global__ void times(T *out, T x) { out[threadIdx.x] = N * x; }
template __global__ void times<float, 2>(float *, float);
template __global__ void times<float, 6>(float *, float);
}
