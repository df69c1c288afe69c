/* The transfers recipe's peer: a plain Driver API loop of copies on each stream, by the host's
 * clock. It prints the id of each matching case, and the bytes per second. */
#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BYTES = 64 << 20, COPIES = 4, ROUNDS = 9, BLOCK = 512 };
enum { TO_DEVICE = 1, TO_HOST = 2 };

/* A grid-stride copy of 16 bytes a thread. */
static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".entry copy(.param .u64 to, .param .u64 from, .param .u32 count) {\n"
                          ".reg .u32 i, n, t, b, w<4>; .reg .u64 p, q, r; .reg .pred done;\n"
                          "ld.param.u64 p, [to]; ld.param.u64 q, [from]; ld.param.u32 n, [count];\n"
                          "mov.u32 b, %ntid.x; mov.u32 i, %ctaid.x; mov.u32 t, %tid.x;\n"
                          "mad.lo.u32 i, i, b, t; mov.u32 t, %nctaid.x;\n"
                          "next: setp.ge.u32 done, i, n; @done ret;\n"
                          "mad.wide.u32 r, i, 16, q; ld.global.v4.u32 {w0, w1, w2, w3}, [r];\n"
                          "mad.wide.u32 r, i, 16, p; st.global.v4.u32 [r], {w0, w1, w2, w3};\n"
                          "mad.lo.u32 i, t, b, i; bra next; }\n";

typedef struct {
    CUstream stream;
    CUdeviceptr device, pinned, pageable;
} Lane;

static Lane up, down;
static CUfunction kernel;
static int sms;

#define MUST(call) must(call, #call)

static void must(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "%s gave error %d\n", call, (int)result);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void open_lane(Lane *lane) {
    unsigned *pinned = NULL, *pageable = aligned_alloc(256, BYTES), word = 1;
    MUST(pageable ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    MUST(cuMemHostAlloc((void **)&pinned, BYTES, CU_MEMHOSTALLOC_DEVICEMAP));
    for (size_t i = 0; i < BYTES / sizeof word; i++)
        pinned[i] = pageable[i] = word = word * 1664525 + 1013904223;
    lane->pinned = (CUdeviceptr)pinned;
    lane->pageable = (CUdeviceptr)pageable;
    MUST(cuMemAlloc(&lane->device, BYTES));
    MUST(cuMemcpyHtoD(lane->device, pinned, BYTES));
    MUST(cuStreamCreate(&lane->stream, CU_STREAM_NON_BLOCKING));
}

static void copy(const Lane *lane, bool by_kernel, bool pinned) {
    CUdeviceptr host = pinned ? lane->pinned : lane->pageable;
    CUdeviceptr to = lane == &up ? lane->device : host, from = lane == &up ? host : lane->device;
    unsigned count = BYTES / 16;
    if (by_kernel)
        MUST(cuLaunchKernel(kernel, (unsigned)sms, 1, 1, BLOCK, 1, 1, 0, lane->stream,
                            (void *[]){&to, &from, &count}, NULL));
    else if (lane == &up)
        MUST(cuMemcpyHtoDAsync(to, (void *)(uintptr_t)from, BYTES, lane->stream));
    else
        MUST(cuMemcpyDtoHAsync((void *)(uintptr_t)to, from, BYTES, lane->stream));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(int ways, bool by_kernel, bool pinned) {
    static const char *const names[] = {"", "device", "host", "both"};
    double rates[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double began = now();
        for (int i = 0; i < COPIES; i++) {
            if (ways & TO_DEVICE)
                copy(&up, by_kernel, pinned);
            if (ways & TO_HOST)
                copy(&down, by_kernel, pinned);
            /* As in the recipe, the two copies of a pair begin together. */
            if (ways == (TO_DEVICE | TO_HOST))
                MUST(cuCtxSynchronize());
        }
        MUST(cuCtxSynchronize());
        rates[round] = (double)BYTES * COPIES * __builtin_popcount(ways) / (now() - began);
    }
    qsort(rates, ROUNDS, sizeof *rates, ascending);
    printf("transfers/copy/by=%s/bytes=%d/memory=%s/to=%s %.6g\n", by_kernel ? "kernel" : "engine",
           BYTES, pinned ? "pinned" : "pageable", names[ways], rates[ROUNDS / 2]);
}

int main(void) {
    CUdevice device = 0;
    CUcontext context = NULL;
    CUmodule module = NULL;
    MUST(cuInit(0));
    MUST(cuDeviceGet(&device, 0));
    MUST(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    MUST(cuDevicePrimaryCtxRetain(&context, device));
    MUST(cuCtxSetCurrent(context));
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&kernel, module, "copy"));
    open_lane(&up);
    open_lane(&down);
    for (int ways = TO_DEVICE; ways <= (TO_DEVICE | TO_HOST); ways++) {
        measure(ways, false, true);
        measure(ways, true, true);
        if (ways != (TO_DEVICE | TO_HOST))
            measure(ways, false, false);
    }
    return 0;
}
