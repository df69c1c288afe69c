// Forward transforms of rows of complex floats, by cuFFT.
#include <cufft.h>

cufftResult transform(cufftHandle plan, float2 *out, float2 *in, cudaStream_t stream) {
    cufftResult result = cufftSetStream(plan, stream);
    return result == CUFFT_SUCCESS ? cufftExecC2C(plan, in, out, CUFFT_FORWARD) : result;
}

// Nothing frees a plan at the end of its case, so the next case does.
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
