// Work of a known length: one thread that waits. It follows the card's nanosecond timer where that
// is fine enough, because the length of a cycle wanders by a few tenths of a percent on some cards.
extern "C" __global__ void spin(long long cycles, long long nanoseconds) {
#if __CUDA_ARCH__ >= 900
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
#else
    long long start = clock64();
    while (clock64() - start < cycles) {
    }
#endif
}

extern "C" __global__ void empty() {}
