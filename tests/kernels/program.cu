// A whole program, which only nvcc compiles. Each kernel writes 42.
#include <cstdlib>
#include <cuda_fp16.h>
#include <vector>

struct Pair {
    int a;
    float b;
};

__constant__ float offset;
static __device__ int count = 40;

extern "C" __global__ void plain(float *out, Pair pair) { out[threadIdx.x] = pair.a + pair.b; }

static __global__ void hidden(float *out) { out[threadIdx.x] = count + offset; }

namespace {
__global__ void unnamed(float4 *out, bool whole) {
    reinterpret_cast<float *>(out)[threadIdx.x] = whole ? ANSWER : 0;
}
}

namespace outer {
template <typename T, int N = 2> __global__ void times(T *out, T x) { out[threadIdx.x] = N * x; }
}

__global__ void twice(float *out, const __half *in) { out[threadIdx.x] = 2 * __half2float(*in); }
__global__ void twice(float *out, int x) { out[threadIdx.x] = 2 * x; }

// The process would end if any of the host code ran.
static int ended = (std::abort(), 0);

int main() {
    std::vector<float> unused(ended);
    hidden<<<1, 32>>>(nullptr);
}
