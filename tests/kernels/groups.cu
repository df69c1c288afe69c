#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <stdint.h>
namespace cg = cooperative_groups;

__global__ void answer(float *out) {
    cg::thread_block block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    out[block.thread_rank()] = 10 + cg::reduce(warp, uint32_t(1), cg::plus<uint32_t>());
}
