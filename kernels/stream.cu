// The STREAM kernels, four floats a thread, and plain versions to check them against. The counts of
// the first five are in float4s.
#include "block_sum.cuh"

__device__ size_t position() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__device__ float4 operator*(float s, float4 a) {
    return {s * a.x, s * a.y, s * a.z, s * a.w};
}

__global__ void copy(float4 *out, const float4 *a, size_t count) {
    if (size_t i = position(); i < count)
        out[i] = a[i];
}

__global__ void scale(float4 *out, const float4 *a, float s, size_t count) {
    if (size_t i = position(); i < count)
        out[i] = s * a[i];
}

__global__ void add(float4 *out, const float4 *a, const float4 *b, size_t count) {
    if (size_t i = position(); i < count)
        out[i] = a[i] + b[i];
}

__global__ void triad(float4 *out, const float4 *a, const float4 *b, float s, size_t count) {
    if (size_t i = position(); i < count)
        out[i] = a[i] + s * b[i];
}

// Adds the dot product to *total. It takes a grid of any size.
__global__ void dot(double *total, const float4 *a, const float4 *b, size_t count) {
    float sum = 0;
    for (size_t i = position(); i < count; i += (size_t)gridDim.x * blockDim.x) {
        float4 x = a[i], y = b[i];
        sum += x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

// out = of_a a + of_b b
__global__ void plain_mix(float *out, const float *a, const float *b, float of_a, float of_b,
                          size_t n) {
    if (size_t i = position(); i < n)
        out[i] = of_a * a[i] + of_b * b[i];
}

__global__ void plain_dot(double *total, const float *a, const float *b, size_t n) {
    double sum = 0;
    for (size_t i = position(); i < n; i += (size_t)gridDim.x * blockDim.x)
        sum += (double)a[i] * b[i];
    atomicAdd(total, sum);
}
