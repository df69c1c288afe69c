// Forward transforms of rows of complex floats, by cuFFT.
#include <cufft.h>

cufftResult transform(cufftHandle plan, float2 *out, float2 *in, cudaStream_t stream) {
    cufftResult result = cufftSetStream(plan, stream);
    return result == CUFFT_SUCCESS ? cufftExecC2C(plan, in, out, CUFFT_FORWARD) : result;
}

__global__ void divide(float2 *points, float by, size_t count) {
    if (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count)
        points[i] = {points[i].x / by, points[i].y / by};
}

// Undoes `transform`, to check it.
cufftResult invert(cufftHandle plan, float2 *out, float2 *in, size_t n, size_t rows,
                   cudaStream_t stream) {
    cufftResult result = cufftExecC2C(plan, in, out, CUFFT_INVERSE);
    divide<<<n * rows / 256 + 1, 256, 0, stream>>>(out, n, n * rows);
    return result;
}

// Nothing frees a plan at the end of its case, so the next case frees it.
cufftResult replace_plan(cufftHandle &plan, int n, int rows) {
    static cufftHandle last;
    static bool has_last;
    if (has_last)
        cufftDestroy(last);
    cufftResult result = cufftPlan1d(&plan, n, CUFFT_C2C, rows);
    last = plan;
    has_last = result == CUFFT_SUCCESS;
    return result;
}
