// The first step of the tuned reductions.
#pragma once

// The sum of this thread's share of n words, on a grid of any size, with four loads in flight.
__device__ inline unsigned thread_sum(const unsigned *words, size_t n) {
    size_t thread = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t threads = (size_t)gridDim.x * blockDim.x;
    unsigned sum = thread < n % 4 ? words[n - 1 - thread] : 0;
    for (size_t first = thread; first < n / 4; first += 4 * threads) {
        uint4 pieces[4];
        for (int j = 0; j < 4; j++) {
            size_t i = first + j * threads;
            pieces[j] = i < n / 4 ? ((const uint4 *)words)[i] : uint4{};
        }
        for (uint4 piece : pieces)
            sum += piece.x + piece.y + piece.z + piece.w;
    }
    return sum;
}
