#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <cub/cub.cuh>
using namespace std;

__global__ void answer(float *out) {
    using Scan = cub::BlockScan<int, 32>;
    using Sort = cub::BlockRadixSort<int, 32, 1>;
    __shared__ typename Scan::TempStorage scan;
    __shared__ typename Sort::TempStorage sort;
    int keys[1] = {31 - (int)threadIdx.x}, before, total;
    Sort(sort).Sort(keys);
    Scan(scan).ExclusiveSum(1, before, total);
    out[threadIdx.x] = total + keys[0] - before + min(sqrt(100.0f), FLT_MAX);
}
