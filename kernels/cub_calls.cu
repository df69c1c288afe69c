// CUB's device-wide algorithms on words. Each takes its workspace first, and when that is null it
// only sets `bytes` to the size that it needs.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

cudaError_t reduce(void *work, size_t &bytes, unsigned *out, const unsigned *in, int n,
                   cudaStream_t stream) {
    return cub::DeviceReduce::Sum(work, bytes, in, out, n, stream);
}

cudaError_t scan(void *work, size_t &bytes, unsigned *out, const unsigned *in, int n,
                 cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(work, bytes, in, out, n, stream);
}

cudaError_t sort(void *work, size_t &bytes, unsigned *out, const unsigned *in, int n,
                 cudaStream_t stream) {
    return cub::DeviceRadixSort::SortKeys(work, bytes, in, out, n, 0, 32, stream);
}
