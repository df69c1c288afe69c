#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

static_assert(std::is_same_v<decltype(std::sqrt(1.0f)), float>);
static_assert(std::is_same_v<decltype(std::exp(1.0)), double>);
static_assert(std::is_same_v<std::make_unsigned_t<std::int64_t>, std::uint64_t>);
static_assert(std::numeric_limits<float>::max() == FLT_MAX);
static_assert(std::max({1, 3, 2}) == 3 && std::min({2, 1, 3}) == 1 && std::clamp(9, 1, 5) == 5);

template <class T, std::enable_if_t<std::is_floating_point<T>::value, int> = 0>
__device__ std::pair<T, T> roots(T &&x) {
    return {std::sqrt(std::forward<T>(x)), std::cbrt(std::move(x))};
}

__global__ void answer(float *out) {
    std::array<float, 2> both = {roots(64.0f).first, roots(64.0f).second};
    std::swap(both[0], both[1]);
    auto [four, eight] = std::make_tuple(both[0], both[1]);
    std::size_t i = std::min<std::size_t>(threadIdx.x, 31);
    out[i] = std::round(std::plus<float>()(std::abs(-10 * four), std::pow(eight, 2) / 32));
}
