// Applies v = 1.001 v + 0.0001 a hundred times to each element, in place.
__global__ void iterate(float *data, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float v = data[i];
    for (int step = 0; step < 100; step++)
        v = v * 1.001f + 0.0001f;
    data[i] = v;
}
