// Written for NVRTC, with its own idea of the names that a header would give.
typedef unsigned long uint64_t;
struct uint { unsigned value; };
#define INFINITY 1e30f

__global__ void answer(float *out) {
    out[uint{threadIdx.x}.value] = fminf(uint64_t(42), INFINITY);
}
