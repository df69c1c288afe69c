#include "bindings/cuda/device/sweep.h"

#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/queue.h"

/* Each tile ends with atomics on the same few words, so there must not be too many. */
enum { TILE_BYTES = 16 << 10, MOST_TILES = 1 << 16, THREADS_PER_TILE = 256 };

/* The kernel writes its answers to pinned memory. A copy would make the next kernel, which may be a
 * timed one, start later. */
static Memory sums, answers;

static SweepPlan plan_of(const SweepRange *ranges, size_t count, unsigned salt) {
    SweepPlan plan = {.count = (unsigned)count, .salt = salt};
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        plan.ranges[i] = sweep_words(&ranges[i]);
        bytes += ranges[i].memory.bytes;
    }
    plan.tiles = bytes / TILE_BYTES < MOST_TILES ? (unsigned)(bytes / TILE_BYTES) + 1 : MOST_TILES;
    return plan;
}

static Status make_fixtures(void) {
    if (!sums.handle)
        TRY(memory_alloc(PLACE_DEVICE, sizeof(SweepSums), &sums));
    TRY(memory_set(sums, 0, NULL));
    return memory_alloc(PLACE_PINNED, SWEEP_MOST_RANGES * sizeof(Swept), &answers);
}

Status sweep_device(const SweepRange *ranges, size_t count, unsigned salt, Swept *found) {
    if (!answers.handle)
        TRY(make_fixtures());
    SweepPlan plan = plan_of(ranges, count, salt);
    CUdeviceptr addresses[] = {memory_device_address(sums), memory_device_address(answers)};
    CUstream stream = NULL;
    TRY(queue_enter(NULL, &stream));
    TRY(builtin_launch(BUILTIN_SWEEP, (size_t)plan.tiles * THREADS_PER_TILE, stream,
                       (void *[]){&plan, &addresses[0], &addresses[1]}));
    TRY(CU(StreamSynchronize, stream));
    memcpy(found, answers.handle, count * sizeof *found);
    return STATUS_OK;
}

void sweep_close(void) {
    if (sums.handle)
        memory_free(sums);
    if (answers.handle)
        memory_free(answers);
    sums = answers = (Memory){0};
}
