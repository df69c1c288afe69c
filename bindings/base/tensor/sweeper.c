#include "bindings/base/tensor/sweeper.h"

#include "bindings/base/clock.h"

enum { WORD = 4 };

/* No kernel can know it, so none can aim for a digest. */
static unsigned salt(void) {
    static Bits drawn;
    if (!drawn)
        drawn = random_bits(double_to_bits(clock_now()), 0);
    return (unsigned)drawn;
}

static void add_words(Swept *into, Swept words, size_t first_byte) {
    Swept bytes = {words.digest, WORD * words.marked, ~(WORD * ~words.not_first), WORD * words.end};
    if (into)
        swept_add(into, bytes, first_byte);
}

static SweepRange range_part(SweepRange range, size_t first, size_t bytes) {
    range.memory = region_part((Region){NULL, range.memory}, first, bytes).memory;
    if (range.keep.bytes)
        range.keep = region_part((Region){NULL, range.keep}, first, bytes).memory;
    return range;
}

/* Fewer bytes than a word, which begin at `position` in their region. */
static Status sweep_ragged(const Backend *backend, SweepRange range, size_t position, Swept *into) {
    unsigned char bytes[WORD] = {0}, kept[WORD] = {0};
    size_t count = range.memory.bytes;
    Region region = {backend, range.memory};
    if (count == 0 || (range.action != SWEEP_POISON && !into))
        return STATUS_OK;
    if (range.action == SWEEP_POISON && !range.keep.bytes) {
        TRY(region_set(region, range.mark));
        return backend ? backend->wait(backend->state) : STATUS_OK;
    }
    TRY(region_copy(region_on_host(bytes, count), region));
    if (range.action == SWEEP_POISON) {
        TRY(region_copy(region_on_host(kept, count), (Region){backend, range.keep}));
        for (size_t i = 0; i < count; i++)
            bytes[i] = kept[i] ? bytes[i] : range.mark;
        return region_copy(region, region_on_host(bytes, count));
    }
    for (size_t i = 0; into && i < count; i++) {
        unsigned digest = sweep_hash(bytes[i], ~(position + i), salt());
        swept_add(into, (Swept){digest, bytes[i] == range.mark, ~0ULL, 1}, position + i);
    }
    return STATUS_OK;
}

/* For a device whose `sweep` is unavailable, as CUDA's is without NVRTC. */
static Status sweep_by_download(const Backend *backend, SweepRange range, Swept *found) {
    Region region = {backend, range.memory}, words, keep = {0};
    TRY(region_clone(NULL, region, &words));
    Status status =
        range.keep.bytes ? region_clone(NULL, (Region){backend, range.keep}, &keep) : STATUS_OK;
    range.memory = words.memory;
    range.keep = keep.memory;
    if (status == STATUS_OK)
        *found = sweep_on_host(sweep_words(&range), salt());
    if (status == STATUS_OK && range.action == SWEEP_POISON)
        status = region_copy(region, words);
    region_free(&words);
    region_free(&keep);
    return status;
}

static Status send(Sweeper *sweeper) {
    Swept found[SWEEP_MOST_RANGES];
    size_t count = sweeper->count;
    sweeper->count = 0;
    if (count == 0)
        return STATUS_OK;
    Status status =
        sweeper->backend->sweep(sweeper->backend->state, sweeper->ranges, count, salt(), found);
    for (size_t i = 0; i < count; i++) {
        TRY(status != STATUS_UNAVAILABLE
                ? status
                : sweep_by_download(sweeper->backend, sweeper->ranges[i], &found[i]));
        add_words(sweeper->into[i], found[i], sweeper->heads[i]);
    }
    return STATUS_OK;
}

static Status add(Sweeper *sweeper, const Backend *backend, SweepRange whole, Swept *into) {
    size_t bytes = whole.memory.bytes;
    size_t head = (WORD - region_start((Region){backend, whole.memory}) % WORD) % WORD;
    head = head < bytes ? head : bytes;
    size_t tail = (bytes - head) % WORD;
    TRY(sweep_ragged(backend, range_part(whole, 0, head), 0, into));
    TRY(sweep_ragged(backend, range_part(whole, bytes - tail, tail), bytes - tail, into));
    SweepRange range = range_part(whole, head, bytes - head - tail);
    if (range.memory.bytes == 0)
        return STATUS_OK;
    /* A device reaches pinned memory, but not the pageable mask that goes with it. */
    if (range.memory.place == PLACE_HOST || (range.keep.bytes && range.keep.place == PLACE_HOST)) {
        add_words(into, sweep_on_host(sweep_words(&range), salt()), head);
        return STATUS_OK;
    }
    if (sweeper->count == SWEEP_MOST_RANGES || backend != sweeper->backend)
        TRY(send(sweeper));
    sweeper->backend = backend;
    sweeper->ranges[sweeper->count] = range;
    sweeper->into[sweeper->count] = into;
    sweeper->heads[sweeper->count++] = head;
    return STATUS_OK;
}

void sweeper_add(Sweeper *sweeper, Region region, SweepAction action, unsigned char mark,
                 Swept *into) {
    SweepRange range = {.memory = region.memory, .action = action, .mark = mark};
    if (into)
        *into = (Swept){0};
    if (sweeper->status == STATUS_OK)
        sweeper->status = add(sweeper, region.backend, range, into);
}

static Status read_gathered(const Tensor *tensor, unsigned char mark, Swept *into) {
    Tensor copy;
    TRY(tensor_gather(tensor, &copy));
    Status status = sweep_tensor(&copy, mark, into);
    region_free(&copy.region);
    return status;
}

void sweeper_read(Sweeper *sweeper, const Tensor *tensor, unsigned char mark, Swept *into) {
    if (tensor_is_dense(tensor))
        sweeper_add(sweeper, tensor->region, SWEEP_READ, mark, into);
    else if (sweeper->status == STATUS_OK)
        sweeper->status = read_gathered(tensor, mark, into);
}

void sweeper_poison(Sweeper *sweeper, Region region, unsigned char mark, Region keep) {
    SweepRange range = {region.memory, SWEEP_POISON, mark, keep.memory};
    if (sweeper->status == STATUS_OK)
        sweeper->status = add(sweeper, region.backend, range, NULL);
}

Status sweeper_finish(Sweeper *sweeper) {
    TRY(sweeper->status);
    return send(sweeper);
}

Status sweep_tensor(const Tensor *tensor, unsigned char mark, Swept *found) {
    Sweeper sweeper = {0};
    sweeper_read(&sweeper, tensor, mark, found);
    return sweeper_finish(&sweeper);
}
