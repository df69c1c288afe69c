#include "bindings/base/tensor/sweeper.h"

#include "bindings/base/clock.h"

#include <stdlib.h>

enum { WORD = 4, CHUNK_BYTES = 4 << 20 };

/* No kernel can know it, so none can aim for a digest. */
static unsigned salt(void) {
    static Bits drawn;
    if (!drawn)
        drawn = random_bits(double_to_bits(clock_now()), 0);
    return (unsigned)drawn;
}

static bool has_address(Region region) {
    return region.memory.place != PLACE_DEVICE || region.backend->has_addresses;
}

uintptr_t region_space(Region region) {
    return has_address(region) ? 0 : (uintptr_t)region.memory.handle;
}

uintptr_t region_start(Region region) {
    return has_address(region) ? (uintptr_t)memory_address(region.memory) : region.memory.offset;
}

Status region_read(Region region, void *to) {
    Memory from = region.memory;
    if (from.place == PLACE_DEVICE)
        return region.backend->copy((Memory){PLACE_HOST, to, 0, from.bytes}, from, NULL);
    memcpy(to, memory_address(from), from.bytes);
    return STATUS_OK;
}

Status region_set(Region region, unsigned char byte) {
    if (region.memory.place == PLACE_DEVICE)
        return region.backend->memset(region.memory, byte, NULL);
    memset(memory_address(region.memory), byte, region.memory.bytes);
    return STATUS_OK;
}

static void add_words(Swept *into, Swept words, size_t first_byte) {
    Swept bytes = {words.digest, WORD * words.marked, ~(WORD * ~words.not_first), WORD * words.end};
    if (into)
        swept_add(into, bytes, first_byte);
}

/* Fewer bytes than a word. */
static Status sweep_ragged(Region whole, size_t first, size_t count, const SweepRange *how,
                           Swept *into) {
    unsigned char bytes[WORD];
    Region region = region_part(whole, first, count);
    if (count == 0)
        return STATUS_OK;
    if (how->action == SWEEP_POISON) {
        TRY(region_set(region, POISON));
        return region.backend ? region.backend->wait() : STATUS_OK;
    }
    if (!into)
        return STATUS_OK;
    TRY(region_read(region, bytes));
    for (size_t i = 0; i < count; i++) {
        unsigned digest = sweep_hash(bytes[i], ~(first + i), salt());
        swept_add(into, (Swept){digest, bytes[i] == how->mark, ~0ULL, 1}, first + i);
    }
    return STATUS_OK;
}

/* For a device whose `sweep` is unavailable, as CUDA's is without NVRTC. */
static Status sweep_by_download(Region region, const SweepRange *how, Swept *found) {
    *found = (Swept){0};
    if (how->action == SWEEP_POISON) {
        TRY(region_set(region, POISON));
        return region.backend->wait();
    }
    unsigned *chunk = malloc(CHUNK_BYTES);
    Status status = chunk ? STATUS_OK : status_no_memory();
    for (size_t done = 0; done < region.memory.bytes && status == STATUS_OK; done += CHUNK_BYTES) {
        size_t left = region.memory.bytes - done, bytes = left < CHUNK_BYTES ? left : CHUNK_BYTES;
        SweepWords words = {chunk, bytes / WORD, SWEEP_READ, how->mark * 0x01010101U};
        status = region_read(region_part(region, done, bytes), chunk);
        if (status == STATUS_OK)
            swept_add(found, sweep_on_host(words, salt() + (unsigned)done), done / WORD);
    }
    free(chunk);
    return status;
}

static Status send(Sweeper *sweeper) {
    Swept found[SWEEP_MOST_RANGES];
    size_t count = sweeper->count;
    sweeper->count = 0;
    if (count == 0)
        return STATUS_OK;
    Status status = sweeper->backend->sweep(sweeper->ranges, count, salt(), found);
    for (size_t i = 0; i < count; i++) {
        const SweepRange *range = &sweeper->ranges[i];
        TRY(status != STATUS_UNAVAILABLE
                ? status
                : sweep_by_download((Region){sweeper->backend, range->memory}, range, &found[i]));
        add_words(sweeper->into[i], found[i], sweeper->heads[i]);
    }
    return STATUS_OK;
}

static Status add(Sweeper *sweeper, Region region, SweepRange range, Swept *into) {
    size_t bytes = region.memory.bytes, head = (WORD - region_start(region) % WORD) % WORD;
    head = head < bytes ? head : bytes;
    size_t tail = (bytes - head) % WORD;
    TRY(sweep_ragged(region, 0, head, &range, into));
    TRY(sweep_ragged(region, bytes - tail, tail, &range, into));
    range.memory = region_part(region, head, bytes - head - tail).memory;
    if (range.memory.bytes == 0)
        return STATUS_OK;
    if (range.memory.place == PLACE_HOST) {
        add_words(into, sweep_on_host(sweep_words(&range), salt()), head);
        return STATUS_OK;
    }
    if (sweeper->count == SWEEP_MOST_RANGES || region.backend != sweeper->backend)
        TRY(send(sweeper));
    sweeper->backend = region.backend;
    sweeper->ranges[sweeper->count] = range;
    sweeper->into[sweeper->count] = into;
    sweeper->heads[sweeper->count++] = head;
    return STATUS_OK;
}

void sweeper_add(Sweeper *sweeper, Region region, SweepAction action, unsigned char mark,
                 Swept *into) {
    if (into)
        *into = (Swept){0};
    if (sweeper->status == STATUS_OK)
        sweeper->status = add(sweeper, region, (SweepRange){.action = action, .mark = mark}, into);
}

Status sweeper_finish(Sweeper *sweeper) {
    TRY(sweeper->status);
    return send(sweeper);
}
