// Checks a batch of n by n products at scattered places. Each thread copies one element of c to
// `got`, and works out in double precision what it should be.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <class In, class Out>
__global__ void sample_product(double *got, double *want, const size_t *places, const In *a,
                               const In *b, const Out *c, size_t n, bool transpose_b) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x, place = places[i];
    size_t column = place % n, matrix = place - place % (n * n);
    a += place - column;
    b += matrix + (transpose_b ? column * n : column);
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += double(a[k]) * double(b[transpose_b ? k : k * n]);
    got[i] = double(c[place]);
    want[i] = sum;
}
