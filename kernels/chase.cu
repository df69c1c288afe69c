// A pointer chase. The working set is a ring of 128-byte lines: each holds the address of the one
// `hop` lines further on, and one thread times `loads` steps along it.
typedef unsigned long long Word;
constexpr int LINE_WORDS = 16;

__global__ void link(Word *ring, size_t lines, size_t hop) {
    size_t line = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (line < lines)
        ring[line * LINE_WORDS] = (Word)&ring[(line + hop) % lines * LINE_WORDS];
}

__device__ Word nanoseconds() {
    Word now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
    return now;
}

// Writes the line that was reached, the nanoseconds and the cycles.
template <class Address, class Load>
__device__ void time_chase(Word *result, Address first, int loads, Load load) {
    Address at = first;
    Word began = nanoseconds(), first_cycle = clock64();
#pragma unroll 16
    for (int i = 0; i < loads; i++)
        at = load(at);
    // The store waits for the last load, and the clocks are read after it.
    *(volatile Word *)result = (at - first) / (LINE_WORDS * sizeof(Word));
    result[2] = clock64() - first_cycle;
    result[1] = nanoseconds() - began;
}

// L1 does not outlive a kernel, so the whole block first goes once round the ring, in its order.
// The caches then hold what they would after a chase of many rounds, which would take seconds.
__global__ void chase_device(Word *result, const Word *ring, size_t lines, size_t hop, int loads) {
    size_t line = threadIdx.x * hop % lines, leap = blockDim.x * hop % lines;
    Word seen = 0;
    for (size_t i = threadIdx.x; i < lines; i += blockDim.x) {
        seen |= __ldca(&ring[line * LINE_WORDS]);
        line += line + leap < lines ? leap : leap - lines;
    }
    if (__syncthreads_or(seen != 0) && threadIdx.x == 0)
        time_chase(result, (Word)ring, loads, [](Word at) { return __ldca((const Word *)at); });
}

// __ldcv fetches from the host each time, whatever the caches hold.
__global__ void chase_host(Word *result, const Word *ring, size_t, size_t, int loads) {
    if (threadIdx.x == 0)
        time_chase(result, (Word)ring, loads, [](Word at) { return __ldcv((const Word *)at); });
}

__global__ void chase_shared(Word *result, const Word *ring, size_t lines, size_t, int loads) {
    extern __shared__ Word copy[];
    unsigned first = __cvta_generic_to_shared(copy);
    for (size_t line = threadIdx.x; line < lines; line += blockDim.x)
        copy[line * LINE_WORDS] = ring[line * LINE_WORDS] - (Word)ring + first;
    __syncthreads();
    if (threadIdx.x == 0)
        time_chase(result, first, loads, [](unsigned at) {
            asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at)::"memory");
            return at;
        });
}
