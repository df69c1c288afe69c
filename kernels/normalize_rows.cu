// Scales each row of a matrix to length 1, reading and writing it once. For sm_90 and later.
//
// The tensor copy engine brings each block a tile of ROWS by COLUMNS. The blocks of a cluster lie
// side by side across whole rows, and read each other's sums of squares from shared memory.
#include "block_sum.cuh"

#include <cooperative_groups.h>

constexpr int ROWS = 64, COLUMNS = 256;

struct alignas(64) TensorMap {
    unsigned char opaque[128];
};

__device__ unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

// The whole block calls this, and has the tile when it returns.
__device__ void load_tile(void *tile, const TensorMap &map, int column, int row) {
    __shared__ unsigned long long arrival;
    unsigned barrier = shared_address(&arrival);
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                     "fence.proxy.async.shared::cta;\n"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
                     "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%2], [%3, {%4, %5}], [%0];" ::"r"(barrier),
                     "r"(ROWS * COLUMNS * 4), "r"(shared_address(tile)), "l"(&map), "r"(column),
                     "r"(row)
                     : "memory");
    __syncthreads();
    for (int arrived = 0; !arrived;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                     "  selp.b32 %0, 1, 0, p; }"
                     : "=r"(arrived)
                     : "r"(barrier)
                     : "memory");
}

// The whole block calls this. The fence shows each thread's writes to the copy engine.
__device__ void store_tile(const void *tile, const TensorMap &map, int column, int row) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
                     "cp.async.bulk.commit_group;\n"
                     "cp.async.bulk.wait_group.read 0;" ::"l"(&map),
                     "r"(column), "r"(row), "r"(shared_address(tile))
                     : "memory");
}

// For blocks of COLUMNS threads.
__global__ void normalize_rows(const __grid_constant__ TensorMap out,
                               const __grid_constant__ TensorMap in) {
    extern __shared__ __align__(128) float tile[][COLUMNS];
    __shared__ float squares[ROWS], factors[ROWS];
    auto cluster = cooperative_groups::this_cluster();
    load_tile(tile, in, blockIdx.x * COLUMNS, blockIdx.y * ROWS);
    for (int row = threadIdx.x / 32; row < ROWS; row += COLUMNS / 32) {
        float sum = 0;
        for (int j = 0; j < COLUMNS; j += 32)
            sum += tile[row][j + threadIdx.x % 32] * tile[row][j + threadIdx.x % 32];
        sum = warp_sum(sum);
        if (threadIdx.x % 32 == 0)
            squares[row] = sum;
    }
    cluster.sync();
    if (threadIdx.x < ROWS) {
        float sum = 0;
        for (unsigned block = 0; block < cluster.num_blocks(); block++)
            sum += cluster.map_shared_rank(squares, block)[threadIdx.x];
        factors[threadIdx.x] = rsqrtf(sum);
    }
    // This also keeps each block's shared memory alive until the others have read it.
    cluster.sync();
    for (int row = 0; row < ROWS; row++)
        tile[row][threadIdx.x] *= factors[row];
    store_tile(tile, out, blockIdx.x * COLUMNS, blockIdx.y * ROWS);
}

// The same, a row to a thread.
__global__ void plain_normalize(float *out, const float *in, int rows, int columns) {
    size_t row = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    double sum = 0;
    for (int j = 0; j < columns; j++)
        sum += in[row * columns + j] * in[row * columns + j];
    for (int j = 0; j < columns; j++)
        out[row * columns + j] = in[row * columns + j] * rsqrt(sum);
}
