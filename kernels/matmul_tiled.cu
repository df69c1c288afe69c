// c = a b for row-major n by n matrices, where n is a multiple of the tile's sizes.
//
// A block makes BM by BN elements of c, stepping BK along the inner dimension through two stages
// of shared memory: the next step's data is on its way while this step's is multiplied. A thread
// keeps TM by TN sums in registers, as 4 by 4 pieces. The 32 lanes of a warp lie 4 down and 8
// across, a piece each, so that their 16-byte reads of shared memory have no bank conflicts.
//
// Two macros are optional. RESIDENT is how many blocks must fit an SM, which limits registers.
// With GROUP, blocks go down that many rows of tiles before they go across, and share more of L2.
template <int BM, int BN, int BK, int TM, int TN> struct Tile {
    static constexpr int THREADS = BM * BN / (TM * TN);
    static constexpr int A_LOADS = BM * BK / 4 / THREADS, B_LOADS = BK * BN / 4 / THREADS;
#ifdef RESIDENT
    static constexpr int BLOCKS = RESIDENT;
#else
    // Up to 64 sums fit in 128 registers. With more sums, a thread may use the most that it can
    // have.
    static constexpr int RESIDENT_THREADS = TM * TN <= 64 ? 512 : 256;
    static constexpr int BLOCKS = THREADS < RESIDENT_THREADS ? RESIDENT_THREADS / THREADS : 1;
#endif
    static_assert(TM % 4 == 0 && TN % 4 == 0 && BM % (4 * TM) == 0 && BN % (8 * TN) == 0,
                  "whole warps must cover the tile");
    static_assert(BK % 8 == 0 && BM * BK % (4 * THREADS) == 0 && BK * BN % (4 * THREADS) == 0,
                  "the threads must share a step's loads equally");

    // A is stored transposed. The padding spreads those stores over all banks.
    struct Stage {
        float a[BK][BM + 4], b[BK][BN];
    };

    // A thread's share of one stage, between device memory and shared memory.
    struct Cargo {
        float4 a[A_LOADS], b[B_LOADS];

        static __device__ int2 a_place(int i) {
            unsigned piece = threadIdx.x + i * THREADS;
            return {int(piece / (2 * BM) * 8 + piece % 2 * 4), int(piece / 2 % BM)};
        }

        static __device__ int2 b_place(int i) {
            unsigned piece = threadIdx.x + i * THREADS;
            return {int(piece % (BN / 4) * 4), int(piece / (BN / 4))};
        }

        __device__ void load(const float *from_a, const float *from_b, int n) {
            for (int i = 0; i < A_LOADS; i++)
                a[i] = __ldg((const float4 *)(from_a + (a_place(i).y * n + a_place(i).x)));
            for (int i = 0; i < B_LOADS; i++)
                b[i] = __ldg((const float4 *)(from_b + (b_place(i).y * n + b_place(i).x)));
        }

        __device__ void store(Stage &stage) const {
            for (int i = 0; i < A_LOADS; i++) {
                auto [k, row] = a_place(i);
                stage.a[k][row] = a[i].x;
                stage.a[k + 1][row] = a[i].y;
                stage.a[k + 2][row] = a[i].z;
                stage.a[k + 3][row] = a[i].w;
            }
            for (int i = 0; i < B_LOADS; i++)
                *(float4 *)&stage.b[b_place(i).y][b_place(i).x] = b[i];
        }
    };

    // What a thread multiplies for one k.
    struct alignas(16) Factors {
        float a[TM], b[TN];

        __device__ void load(const Stage &stage, int k, int row, int column) {
            for (int i = 0; i < TM; i += 4)
                *(float4 *)&a[i] = *(const float4 *)&stage.a[k][row + 4 * i];
            for (int j = 0; j < TN; j += 4)
                *(float4 *)&b[j] = *(const float4 *)&stage.b[k][column + 8 * j];
        }

        // Going back and forth keeps one factor in the operand cache at each turn.
        __device__ void add_to(float (&sums)[TM][TN]) const {
#pragma unroll
            for (int i = 0; i < TM; i++) {
#pragma unroll
                for (int step = 0; step < TN; step++) {
                    int j = i % 2 ? TN - 1 - step : step;
                    sums[i][j] += a[i] * b[j];
                }
            }
        }
    };
};

static __device__ uint2 place_of_tile() {
#ifdef GROUP
    unsigned top = blockIdx.y / GROUP * GROUP, height = min(gridDim.y - top, GROUP);
    unsigned turn = (blockIdx.y - top) * gridDim.x + blockIdx.x;
    return {turn / height, top + turn % height};
#else
    return {blockIdx.x, blockIdx.y};
#endif
}

template <int BM, int BN, int BK, int TM, int TN, class T = Tile<BM, BN, BK, TM, TN>>
__global__ void __launch_bounds__(T::THREADS, T::BLOCKS)
    matmul_tiled(const float *a, const float *b, float *c, int n) {
    extern __shared__ float4 shared[];
    auto *stages = (typename T::Stage *)shared;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, warps_across = BN / (8 * TN);
    int row = warp / warps_across * 4 * TM + (lane / 16 * 2 + lane % 2) * 4;
    int column = warp % warps_across * 8 * TN + lane / 2 % 8 * 4;
    uint2 tile = place_of_tile();
    a += (size_t)tile.y * BM * n;
    b += tile.x * BN;

    alignas(16) float sums[TM][TN] = {};
    typename T::Cargo cargo;
    typename T::Factors factors[2];
    cargo.load(a, b, n);
    cargo.store(stages[0]);
    __syncthreads();
    factors[0].load(stages[0], 0, row, column);
    for (int left = n / BK, now = 0; left > 0; left--) {
        // The last step loads its own data again, which costs less than a branch.
        a += left > 1 ? BK : 0;
        b += left > 1 ? BK * n : 0;
        cargo.load(a, b, n);
#pragma unroll
        for (int k = 0; k < BK; k++) {
            if (k == BK - 1) {
                now ^= 1;
                cargo.store(stages[now]);
                __syncthreads();
            }
            factors[(k + 1) % 2].load(stages[now], (k + 1) % BK, row, column);
            factors[k % 2].add_to(sums);
        }
    }

    c += (size_t)(tile.y * BM + row) * n + tile.x * BN + column;
#pragma unroll
    for (int i = 0; i < TM; i++) {
        for (int j = 0; j < TN; j += 4)
            *(float4 *)&c[(i / 4 * 16 + i % 4) * n + 8 * j] = *(float4 *)&sums[i][j];
    }
}
