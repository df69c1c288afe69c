// Copies 16 bytes a thread at a time, on a grid of any size. Either side may be pinned host memory.
__global__ void copy(uint4 *__restrict__ to, const uint4 *__restrict__ from, size_t count) {
    size_t threads = (size_t)gridDim.x * blockDim.x;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads)
        to[i] = from[i];
}
