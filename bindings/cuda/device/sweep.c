#include "bindings/cuda/device/sweep.h"

#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/queue.h"

/* Each tile ends with atomics on the same few words, so there must not be too many. */
enum { TILE_BYTES = 16 << 10, MOST_TILES = 8192, THREADS_PER_TILE = 256 };

static Memory answers;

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

Status sweep_device(const SweepRange *ranges, size_t count, unsigned salt, Swept *found) {
    if (!answers.handle)
        TRY(memory_alloc(PLACE_DEVICE, SWEEP_MOST_RANGES * sizeof *found, &answers));
    SweepPlan plan = plan_of(ranges, count, salt);
    CUdeviceptr address = memory_device_address(answers);
    CUstream stream = NULL;
    TRY(memory_set(answers, 0, NULL));
    TRY(queue_enter(NULL, &stream));
    TRY(builtin_launch(BUILTIN_SWEEP, (size_t)plan.tiles * THREADS_PER_TILE, stream,
                       (void *[]){&plan, &address}));
    return memory_copy((Memory){PLACE_HOST, found, 0, count * sizeof *found}, answers, NULL);
}

void sweep_close(void) {
    if (answers.handle)
        memory_free(answers);
    answers = (Memory){0};
}
