// A batch of n by n products in double precision, which faster ones are checked against. A block of
// 16 by 16 threads makes one tile, and the grid's third dimension counts the batch.
constexpr int TILE = 16;

__global__ void plain_product(double *c, const double *a, const double *b, size_t n) {
    __shared__ double left[TILE][TILE], right[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    size_t row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x, matrix = blockIdx.z * n * n;
    double sum = 0;
    for (size_t first = 0; first < n; first += TILE) {
        left[y][x] = row < n && first + x < n ? a[matrix + row * n + first + x] : 0;
        right[y][x] = first + y < n && column < n ? b[matrix + (first + y) * n + column] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < n && column < n)
        c[matrix + row * n + column] = sum;
}
