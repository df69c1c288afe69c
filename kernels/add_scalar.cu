// Adds a number to each element, in place.
__global__ void add_scalar(float *data, float addend, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        data[i] += addend;
}
