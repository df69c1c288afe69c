#include <cuda_fp16.h>
#define N 32
#define T float
#define TILE 16
#define BLOCK 32
#define size 4
#define value 42
#define type int
#define count 1
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define uint unsigned int
#define half __half
#define uchar unsigned char
#define ulong unsigned long
#define ushort unsigned short
#define float4 my_float4
#define int long long

extern "C" __global__ void __launch_bounds__(BLOCK) answer(T *out) {
    out[min(threadIdx.x, N)] = value;
}
// The last line has no end. \