// nvcc lets all of these through without an #include.
__global__ void answer(float *out) {
    uint i = threadIdx.x;
    int64_t big = INT_MAX;
    out[i] = fmaxf(-INFINITY, std::floor(M_PI) * 14) + (big - INT_MAX);
}
