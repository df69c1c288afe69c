#include <mma.h>
using namespace nvcuda;

__global__ void answer(float *out) {
    __shared__ __align__(32) float tile[16 * 16];
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
    wmma::fill_fragment(a, __float2half(1));
    wmma::fill_fragment(b, __float2half(2));
    wmma::fill_fragment(c, 10.0f);
    wmma::mma_sync(c, a, b, c);
    wmma::store_matrix_sync(tile, c, 16, wmma::mem_row_major);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}
