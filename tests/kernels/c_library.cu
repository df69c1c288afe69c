#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Pair {
    uint8_t first;
    int64_t second;
};
static_assert(offsetof(Pair, second) == 8 && sizeof(uintptr_t) == 8 && sizeof(ptrdiff_t) == 8);
static_assert(INT32_MIN + INT32_MAX == -1 && UINT64_MAX + 1 == 0 && UINT16_MAX == 65535);
static_assert(UINT64_C(1) << 63 == (uint64_t)INT64_MAX + 1 && UINT_MAX / 2 == INT_MAX);
static_assert(FLT_MAX == 3.40282347e38f && FLT_MIN == 1.17549435e-38f);
static_assert(DBL_MAX == 1.7976931348623157e308 && DBL_MIN == 2.2250738585072014e-308);
static_assert(1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1 && 1 + DBL_EPSILON / 2 == 1);
constexpr float LOWEST = -INFINITY;
__device__ float unset = NAN;

__global__ void answer(float *out) {
    assert(out != NULL);
    uint32_t bits = 0x42200000;
    float forty;
    memcpy(&forty, &bits, sizeof forty);
    if (!isnan(unset) || !isinf(LOWEST))
        printf("%" PRIu32 "\n", bits);
    else
        out[threadIdx.x] = fmaxf(LOWEST, forty) + (float)(M_PI / M_PI_2);
}
