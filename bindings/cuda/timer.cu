// The kernels of the timer.

extern "C" __global__ void gpubench_empty() {}

// Evicts the L2 by reading, so that no dirty line is left for the timed work to write back. The
// data is zeros; the store, which never happens, only keeps the loads from being optimised away.
extern "C" __global__ void gpubench_flush(uint4 *data, size_t count) {
    unsigned seen = 0;
    size_t stride = (size_t)gridDim.x * blockDim.x;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        uint4 words = data[i];
        seen |= words.x | words.y | words.z | words.w;
    }
    if (seen)
        data->x = 0;
}
