#include "constants.h"
#include "lib/twice.cuh"

namespace {
__constant__ float table[2] = {1, 2};
constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
static inline float unmarked(float x) { return x + ceil_div(3, 2); }
static __device__ __noinline__ float apart(float x) { return twice(x); }
}

static __global__ void answer(float *const out) {
    auto lambda = [&](int i) { return apart(table[i] * 10); };
#pragma unroll
    for (int i = 0; i < 2; i++)
        out[threadIdx.x] = unmarked(lambda(i));
}

#ifndef __CUDACC_RTC__
#include <iostream>
int main() { answer<<<1, 32>>>(nullptr); }
#endif
