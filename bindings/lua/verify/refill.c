#include "bindings/lua/verify/refill.h"

#include "bindings/base/element_data.h"

#include <stdlib.h>

enum { HOST_CHUNK_BYTES = 4 << 20, SCRATCH_BYTES = 64 << 20, WORD = 4 };

/* Oldest first. A fill's memory may be gone: only what lies in a live input is ever touched. */
static Refills made;

void refills_forget(void) {
    made.count = 0;
}

static bool lies_within(Memory inner, Memory outer) {
    return inner.handle == outer.handle && inner.offset >= outer.offset &&
           inner.offset + inner.bytes <= outer.offset + outer.bytes;
}

void refills_note(Region region, const Pattern *pattern) {
    if (pattern->kind != PATTERN_RANDOM && pattern->kind != PATTERN_NORMAL)
        return;
    size_t kept = 0;
    for (size_t i = made.count == MOST_FILLS ? 1 : 0; i < made.count; i++) {
        if (!lies_within(made.items[i].region.memory, region.memory))
            made.items[kept++] = made.items[i];
    }
    made.items[kept] = (Refill){region, *pattern, 0};
    made.count = kept + 1;
}

/* The pattern whose element 0 is this one's element `first`. A normal number takes two draws. */
static Pattern pattern_from(Pattern pattern, size_t first) {
    pattern.seed = random_skip(pattern.seed, pattern.kind == PATTERN_NORMAL ? 2 * first : first);
    return pattern;
}

static void compute(const Pattern *pattern, size_t first, size_t count, void *to) {
    for (size_t i = 0; i < count; i++)
        element_store(pattern->element, to, i,
                      pattern->kind == PATTERN_NORMAL ? normal_at(pattern, first + i)
                                                      : pattern_at(pattern, first + i));
}

static Status upload(Region region, const Pattern *pattern) {
    size_t size = element_size(pattern->element), total = region.memory.bytes;
    void *chunk = malloc(HOST_CHUNK_BYTES);
    Status status = chunk ? STATUS_OK : status_no_memory();
    for (size_t done = 0; done < total && status == STATUS_OK; done += HOST_CHUNK_BYTES) {
        size_t bytes = total - done < HOST_CHUNK_BYTES ? total - done : HOST_CHUNK_BYTES;
        compute(pattern, done / size, bytes / size, chunk);
        status = region.backend->copy(region_part(region, done, bytes).memory,
                                      (Memory){PLACE_HOST, chunk, 0, bytes}, NULL);
    }
    free(chunk);
    return status;
}

static Status fill(Region region, Pattern pattern) {
    Memory memory = region.memory;
    if (memory.place != PLACE_DEVICE) {
        compute(&pattern, 0, memory.bytes / element_size(pattern.element), memory_address(memory));
        return STATUS_OK;
    }
    const Backend *backend = region.backend;
    TRY(backend->fill ? backend->fill(memory, &pattern, NULL) : upload(region, &pattern));
    return backend->wait();
}

static Status compare_through(Region scratch, const Refill *refill, bool *same) {
    size_t size = element_size(refill->pattern.element), total = refill->region.memory.bytes;
    *same = true;
    for (size_t done = 0; done < total && *same; done += SCRATCH_BYTES) {
        size_t bytes = total - done < SCRATCH_BYTES ? total - done : SCRATCH_BYTES;
        /* Digests agree only between ranges that lie alike across words. */
        Region wanted = region_part(scratch, refill->region.memory.offset % WORD, bytes);
        Sweeper sweeper = {0};
        Swept got, want;
        TRY(fill(wanted, pattern_from(refill->pattern, refill->first + done / size)));
        sweeper_add(&sweeper, region_part(refill->region, done, bytes), SWEEP_READ, 0, &got);
        sweeper_add(&sweeper, wanted, SWEEP_READ, 0, &want);
        TRY(sweeper_finish(&sweeper));
        *same = got.digest == want.digest;
    }
    return STATUS_OK;
}

static Status is_intact(const Refill *refill, bool *same) {
    Memory memory = refill->region.memory;
    size_t bytes = (memory.bytes < SCRATCH_BYTES ? memory.bytes : SCRATCH_BYTES) + WORD;
    const Backend *backend = memory.place == PLACE_DEVICE ? refill->region.backend : NULL;
    Region scratch = {backend, {PLACE_HOST, NULL, 0, bytes}};
    if (backend)
        TRY(backend->alloc(PLACE_DEVICE, bytes, &scratch.memory));
    else if (!(scratch.memory.handle = malloc(bytes)))
        return status_no_memory();
    Status status = compare_through(scratch, refill, same);
    if (backend)
        backend->free(scratch.memory);
    else
        free(scratch.memory.handle);
    return status;
}

/* False unless they have whole elements of the fill in common. */
static bool intersect(const Refill *whole, Region input, Refill *part) {
    Memory a = whole->region.memory, b = input.memory;
    if (whole->region.backend != input.backend || !memory_overlaps(a, b))
        return false;
    size_t start = a.offset > b.offset ? a.offset : b.offset;
    size_t end = a.offset + a.bytes < b.offset + b.bytes ? a.offset + a.bytes : b.offset + b.bytes;
    size_t size = element_size(whole->pattern.element);
    *part = (Refill){region_part(input, start - b.offset, end - start), whole->pattern,
                     (start - a.offset) / size};
    return (start - a.offset) % size == 0 && (end - start) % size == 0;
}

static bool is_taken(const Refills *found, Region region) {
    for (size_t i = 0; i < found->count; i++) {
        if (memory_overlaps(found->items[i].region.memory, region.memory))
            return true;
    }
    return false;
}

Status refills_find(Region input, Refills *found) {
    for (size_t i = made.count; i-- > 0 && found->count < MOST_FILLS;) {
        Refill part;
        bool same = false;
        if (intersect(&made.items[i], input, &part) && !is_taken(found, part.region))
            TRY(is_intact(&part, &same));
        if (same)
            found->items[found->count++] = part;
    }
    return STATUS_OK;
}

Status refills_apply(const Refills *refills, Bits set) {
    for (size_t i = 0; i < refills->count; i++) {
        const Refill *refill = &refills->items[i];
        Pattern pattern = refill->pattern;
        /* Fills that shared a seed still do. */
        if (set > 0)
            pattern.seed = random_bits(~pattern.seed, set);
        TRY(fill(refill->region, pattern_from(pattern, refill->first)));
    }
    return STATUS_OK;
}
