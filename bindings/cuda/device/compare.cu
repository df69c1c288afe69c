// The kernels behind the back end's `scales` and `compare`. Blocks have 256 threads.
#include "bindings/base/tensor/comparison.h"

enum { WARP = 32, KEYS = SCALE_SAMPLES / WARP };

// How many of the warp's keys reach `least`.
static __device__ inline unsigned count_reaching(const unsigned (&keys)[KEYS], unsigned least) {
    unsigned count = 0;
#pragma unroll
    for (unsigned k = 0; k < KEYS; k++)
        count += keys[k] >= least;
#pragma unroll
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        count += __shfl_xor_sync(~0U, count, apart);
    return count;
}

// A warp takes a row. Its median is the greatest key that over half reach, found bit by bit.
extern "C" __global__ void gpubench_scales(const Comparison how) {
    __shared__ unsigned staged[256 / WARP][SCALE_SAMPLES];
    unsigned lane = threadIdx.x % WARP, *own = staged[threadIdx.x / WARP] + lane, keys[KEYS];
    Bits warps = (Bits)gridDim.x * blockDim.x / WARP;
    for (Bits row = ((Bits)blockIdx.x * blockDim.x + threadIdx.x) / WARP; row <= how.rows;
         row += warps) {
        // Through shared memory, so that the long code for one key is there only once.
        Bits length = comparison_row_length(&how, row);
#pragma unroll 1
        for (unsigned k = 0; k < SCALE_SAMPLES && k < length; k += WARP)
            own[k] = comparison_key(&how, row, k + lane);
#pragma unroll
        for (unsigned k = 0; k < KEYS; k++)
            keys[k] = k * WARP < length ? own[k * WARP] : 0;
        unsigned counted = count_reaching(keys, 1), median = 0;
#pragma unroll 1
        for (unsigned bit = 1U << (SCALE_KEY_BITS - 1); bit > 0; bit >>= 1)
            median |= count_reaching(keys, median | bit) > counted / 2 ? bit : 0;
        if (lane == 0)
            how.scales[row] = comparison_row_key(median, counted);
    }
}

static __device__ inline bool is_plain(const ElementWalk &walk) {
    return walk.axes == 0 && walk.data && (Bits)walk.data % sizeof(uint4) == 0;
}

// Whether 16 bytes of both are the same, and none of their elements is a NaN.
static __device__ inline bool are_same(const Comparison &how, Element element, Bits piece) {
    uint4 got = ((const uint4 *)how.got.data)[piece];
    uint4 wanted = ((const uint4 *)how.wanted.data)[piece];
    Bits halves[] = {got.x | (Bits)got.y << 32, got.z | (Bits)got.w << 32};
    bool same = got.x == wanted.x && got.y == wanted.y && got.z == wanted.z && got.w == wanted.w;
    for (unsigned shift = 0; element_is_float(element) && shift < 64;
         shift += 8 * element_size(element))
        same &= !element_is_nan(element, halves[0] >> shift) &&
                !element_is_nan(element, halves[1] >> shift);
    return same;
}

// Where the tensors allow, a thread takes 16 bytes at a time, and passes equal ones at once.
static __device__ inline void compare(const Comparison &how, Element got, Element wanted,
                                      Mismatches *found) {
    __shared__ Mismatches parts[256];
    bool is_wide = got == wanted && is_plain(how.got) && is_plain(how.wanted) && !how.mask.data;
    unsigned width = is_wide ? sizeof(uint4) / element_size(got) : 1;
    Bits stride = (Bits)gridDim.x * blockDim.x;
    Mismatches own = {};
#pragma unroll 1
    for (Bits piece = (Bits)blockIdx.x * blockDim.x + threadIdx.x;
         piece * width < how.count && !(how.stops_early && own.max_abs > 0); piece += stride) {
        Bits i = piece * width, end = i + width;
        if (is_wide && end <= how.count && are_same(how, got, piece)) {
            own.has_number = true;
            continue;
        }
#pragma unroll 1
        for (; i < end && i < how.count; i++)
            comparison_add(&how, got, wanted, i, &own);
    }
    parts[threadIdx.x] = own;
#pragma unroll 1
    for (unsigned apart = 128; apart > 0; apart /= 2) {
        __syncthreads();
        if (threadIdx.x < apart)
            mismatches_add(&parts[threadIdx.x], &parts[threadIdx.x + apart]);
    }
    if (threadIdx.x == 0)
        found[blockIdx.x] = parts[0];
}

// Each block leaves what it found in its own element of `found`.
extern "C" __global__ void gpubench_compare_f32(const Comparison how, Mismatches *found) {
    compare(how, ELEMENT_F32, ELEMENT_F32, found);
}

// With all types it would take over 64 registers, and have too few warps to keep memory busy.
extern "C" __global__ void __launch_bounds__(1024)
    gpubench_compare(const Comparison how, Mismatches *found) {
    compare(how, how.got.element, how.wanted.element, found);
}
