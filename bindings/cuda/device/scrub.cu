// The kernel behind the back end's `scrub`. It goes through all its ranges side by side, as most
// work does, so it leaves in the cache the ends of them all.
#include "bindings/base/tensor/scrub.h"

// What one block found in one tile of a range.
struct ScrubShare {
    unsigned digest, marked, not_first, end;
};

static __device__ inline ScrubShare scrub_share(ScrubWords range, Bits start, unsigned count,
                                                unsigned salt) {
    enum { AT_ONCE = 4 }; // loads in flight, which is what bandwidth takes
    ScrubShare found = {0, 0, 0, 0};
    unsigned *words = range.words + start;
#pragma unroll 1
    for (unsigned base = threadIdx.x; base < count; base += AT_ONCE * blockDim.x) {
        unsigned loaded[AT_ONCE];
#pragma unroll
        for (unsigned k = 0; k < AT_ONCE; k++) {
            unsigned i = base + k * blockDim.x;
            loaded[k] = i < count && range.action != SCRUB_POISON ? words[i] : range.mark;
            if (range.keep && i < count)
                loaded[k] ^= (loaded[k] ^ words[i]) & range.keep[start + i];
        }
#pragma unroll
        for (unsigned k = 0; k < AT_ONCE; k++) {
            unsigned i = base + k * blockDim.x;
            if (i >= count)
                break;
            if (range.action != SCRUB_READ)
                words[i] = loaded[k];
            found.digest += scrub_hash(loaded[k], start + i, salt);
            if (loaded[k] == range.mark) {
                found.marked++;
                found.not_first = max(found.not_first, ~i);
                found.end = i + 1;
            }
        }
    }
    return found;
}

static __device__ inline void scrub_gather(ScrubShare own, ScrubShare *block) {
#pragma unroll 1
    for (int apart = 16; apart > 0; apart /= 2) {
        own.digest += __shfl_down_sync(~0U, own.digest, apart);
        own.marked += __shfl_down_sync(~0U, own.marked, apart);
        own.not_first = max(own.not_first, __shfl_down_sync(~0U, own.not_first, apart));
        own.end = max(own.end, __shfl_down_sync(~0U, own.end, apart));
    }
    if (threadIdx.x % 32 != 0)
        return;
    atomicAdd(&block->digest, own.digest);
    atomicAdd(&block->marked, own.marked);
    atomicMax(&block->not_first, own.not_first);
    atomicMax(&block->end, own.end);
}

// The block that ends last hands the sums over, and leaves zeros for the next scrub.
static __device__ inline void scrub_publish(ScrubSums *sums, Scrubbed *answers) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(&sums->blocks_ended, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && threadIdx.x < sizeof sums->found / sizeof(Bits))
        ((Bits *)answers)[threadIdx.x] = atomicExch((Bits *)sums->found + threadIdx.x, 0);
}

// Blocks have 256 threads, and `sums` starts as zeros.
extern "C" __global__ void gpubench_scrub(ScrubPlan plan, ScrubSums *sums, Scrubbed *answers) {
    __shared__ ScrubShare block;
    Scrubbed *found = sums->found;
    for (unsigned tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
#pragma unroll 1
        for (unsigned r = 0; r < plan.count; r++) {
            ScrubWords range = plan.ranges[r];
            Bits share = (range.count / plan.tiles / 256 + 1) * 256, start = tile * share;
            if (start >= range.count)
                continue;
            ScrubShare own =
                scrub_share(range, start, (unsigned)min(share, range.count - start), plan.salt);
            if (range.action == SCRUB_POISON)
                continue;
            if (threadIdx.x == 0)
                block = ScrubShare{0, 0, 0, 0};
            __syncthreads();
            scrub_gather(own, &block);
            __syncthreads();
            if (threadIdx.x != 0)
                continue;
            atomicAdd(&found[r].digest, (Bits)block.digest);
            if (block.marked == 0)
                continue;
            atomicAdd(&found[r].marked, (Bits)block.marked);
            atomicMax(&found[r].not_first, ~(start + ~block.not_first));
            atomicMax(&found[r].end, start + block.end);
        }
    }
    scrub_publish(sums, answers);
}
