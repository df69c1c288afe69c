#include "bindings/cuda/device/scrub.h"

#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/queue.h"

/* Each tile ends with atomics on the same few words, so there must not be too many. */
enum { TILE_BYTES = 16 << 10, MOST_TILES = 1 << 16, THREADS_PER_TILE = 256 };

static ScrubPlan plan_of(const ScrubRange *ranges, size_t count, unsigned salt) {
    ScrubPlan plan = {.count = (unsigned)count, .salt = salt};
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        plan.ranges[i] = scrub_words(&ranges[i]);
        bytes += ranges[i].memory.bytes;
    }
    plan.tiles = bytes / TILE_BYTES < MOST_TILES ? (unsigned)(bytes / TILE_BYTES) + 1 : MOST_TILES;
    return plan;
}

/* The kernel writes its answers to pinned memory. A copy would make the next kernel, which may be a
 * timed one, start later. */
static Status make_fixtures(Device *cuda) {
    if (!cuda->scrub_sums.handle)
        TRY(memory_alloc(cuda, PLACE_DEVICE, sizeof(ScrubSums), &cuda->scrub_sums));
    TRY(memory_set(cuda, cuda->scrub_sums, 0, NULL));
    return memory_alloc(cuda, PLACE_PINNED, SCRUB_MOST_RANGES * sizeof(Scrubbed),
                        &cuda->scrub_answers);
}

Status scrub_device(Device *cuda, const ScrubRange *ranges, size_t count, unsigned salt,
                    Scrubbed *found) {
    if (!cuda->scrub_answers.handle)
        TRY(make_fixtures(cuda));
    ScrubPlan plan = plan_of(ranges, count, salt);
    CUdeviceptr addresses[] = {memory_device_address(cuda->scrub_sums),
                               memory_device_address(cuda->scrub_answers)};
    CUstream stream = NULL;
    TRY(queue_enter(cuda, NULL, &stream));
    TRY(builtin_launch(cuda, BUILTIN_SCRUB, (size_t)plan.tiles * THREADS_PER_TILE, stream,
                       (void *[]){&plan, &addresses[0], &addresses[1]}));
    TRY(CU(StreamSynchronize, stream));
    memcpy(found, cuda->scrub_answers.handle, count * sizeof *found);
    return STATUS_OK;
}

void scrub_close(Device *cuda) {
    if (cuda->scrub_sums.handle)
        memory_free(cuda, cuda->scrub_sums);
    if (cuda->scrub_answers.handle)
        memory_free(cuda, cuda->scrub_answers);
}
