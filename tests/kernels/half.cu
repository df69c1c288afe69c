#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__global__ void answer(float *out) {
    half2 pair = __hadd2(__floats2half2_rn(10, 2), __float2half2_rn(1));
    __nv_bfloat16 wide = __float2bfloat16(20);
    __nv_fp8_e4m3 tiny(8.0f);
    out[threadIdx.x] = __low2float(pair) + __high2float(pair) + __bfloat162float(wide) + float(tiny);
}
