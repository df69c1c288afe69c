#include "bindings/base/tensor/scrubber.h"

#include "bindings/base/clock.h"

enum { WORD = 4 };

/* No kernel can know it, so none can aim for a digest. */
static unsigned salt(void) {
    static Bits drawn;
    if (!drawn)
        drawn = random_bits(double_to_bits(clock_now()), 0);
    return (unsigned)drawn;
}

static void add_words(Scrubbed *into, Scrubbed words, size_t first_byte) {
    Scrubbed bytes = {words.digest, WORD * words.marked, ~(WORD * ~words.not_first),
                      WORD * words.end};
    if (into)
        scrubbed_add(into, bytes, first_byte);
}

static ScrubRange range_part(ScrubRange range, size_t first, size_t bytes) {
    range.memory = region_part((Region){NULL, range.memory}, first, bytes).memory;
    if (range.keep.bytes)
        range.keep = region_part((Region){NULL, range.keep}, first, bytes).memory;
    return range;
}

/* Fewer bytes than a word, which begin at `position` in their region. */
static Status scrub_ragged(const Backend *backend, ScrubRange range, size_t position,
                           Scrubbed *into) {
    unsigned char bytes[WORD] = {0}, kept[WORD] = {0};
    size_t count = range.memory.bytes;
    Region region = {backend, range.memory};
    if (count == 0 || (range.action != SCRUB_POISON && !into))
        return STATUS_OK;
    if (range.action == SCRUB_POISON && !range.keep.bytes) {
        TRY(region_set(region, range.mark));
        return backend ? backend->wait(backend->state) : STATUS_OK;
    }
    TRY(region_copy(region_on_host(bytes, count), region));
    if (range.action == SCRUB_POISON) {
        TRY(region_copy(region_on_host(kept, count), (Region){backend, range.keep}));
        for (size_t i = 0; i < count; i++)
            bytes[i] = kept[i] ? bytes[i] : range.mark;
        return region_copy(region, region_on_host(bytes, count));
    }
    for (size_t i = 0; into && i < count; i++) {
        unsigned digest = scrub_hash(bytes[i], ~(position + i), salt());
        scrubbed_add(into, (Scrubbed){digest, bytes[i] == range.mark, ~0ULL, 1}, position + i);
    }
    return STATUS_OK;
}

/* For a device whose `scrub` is unavailable, as CUDA's is without NVRTC. */
static Status scrub_by_download(const Backend *backend, ScrubRange range, Scrubbed *found) {
    Region region = {backend, range.memory}, words, keep = {0};
    TRY(region_clone(NULL, region, &words));
    Status status =
        range.keep.bytes ? region_clone(NULL, (Region){backend, range.keep}, &keep) : STATUS_OK;
    range.memory = words.memory;
    range.keep = keep.memory;
    if (status == STATUS_OK)
        *found = scrub_on_host(scrub_words(&range), salt());
    if (status == STATUS_OK && range.action == SCRUB_POISON)
        status = region_copy(region, words);
    region_free(&words);
    region_free(&keep);
    return status;
}

static Status send(Scrubber *scrubber) {
    Scrubbed found[SCRUB_MOST_RANGES];
    size_t count = scrubber->count;
    scrubber->count = 0;
    if (count == 0)
        return STATUS_OK;
    Status status =
        scrubber->backend->scrub(scrubber->backend->state, scrubber->ranges, count, salt(), found);
    for (size_t i = 0; i < count; i++) {
        TRY(status != STATUS_UNAVAILABLE
                ? status
                : scrub_by_download(scrubber->backend, scrubber->ranges[i], &found[i]));
        add_words(scrubber->into[i], found[i], scrubber->heads[i]);
    }
    return STATUS_OK;
}

static Status add(Scrubber *scrubber, const Backend *backend, ScrubRange whole, Scrubbed *into) {
    size_t bytes = whole.memory.bytes;
    size_t head = (WORD - region_start((Region){backend, whole.memory}) % WORD) % WORD;
    head = head < bytes ? head : bytes;
    size_t tail = (bytes - head) % WORD;
    TRY(scrub_ragged(backend, range_part(whole, 0, head), 0, into));
    TRY(scrub_ragged(backend, range_part(whole, bytes - tail, tail), bytes - tail, into));
    ScrubRange range = range_part(whole, head, bytes - head - tail);
    if (range.memory.bytes == 0)
        return STATUS_OK;
    /* A device reaches pinned memory, but not the pageable mask that goes with it. */
    if (range.memory.place == PLACE_HOST || (range.keep.bytes && range.keep.place == PLACE_HOST)) {
        add_words(into, scrub_on_host(scrub_words(&range), salt()), head);
        return STATUS_OK;
    }
    if (scrubber->count == SCRUB_MOST_RANGES || backend != scrubber->backend)
        TRY(send(scrubber));
    scrubber->backend = backend;
    scrubber->ranges[scrubber->count] = range;
    scrubber->into[scrubber->count] = into;
    scrubber->heads[scrubber->count++] = head;
    return STATUS_OK;
}

void scrubber_add(Scrubber *scrubber, Region region, ScrubAction action, unsigned char mark,
                  Scrubbed *into) {
    ScrubRange range = {.memory = region.memory, .action = action, .mark = mark};
    if (into)
        *into = (Scrubbed){0};
    if (scrubber->status == STATUS_OK)
        scrubber->status = add(scrubber, region.backend, range, into);
}

static Status read_gathered(const Tensor *tensor, unsigned char mark, Scrubbed *into) {
    Tensor copy;
    TRY(tensor_gather(tensor, &copy));
    Status status = scrub_tensor(&copy, mark, into);
    region_free(&copy.region);
    return status;
}

void scrubber_read(Scrubber *scrubber, const Tensor *tensor, unsigned char mark, Scrubbed *into) {
    if (tensor_is_dense(tensor))
        scrubber_add(scrubber, tensor->region, SCRUB_READ, mark, into);
    else if (scrubber->status == STATUS_OK)
        scrubber->status = read_gathered(tensor, mark, into);
}

void scrubber_poison(Scrubber *scrubber, Region region, unsigned char mark, Region keep) {
    ScrubRange range = {region.memory, SCRUB_POISON, mark, keep.memory};
    if (scrubber->status == STATUS_OK)
        scrubber->status = add(scrubber, region.backend, range, NULL);
}

Status scrubber_finish(Scrubber *scrubber) {
    TRY(scrubber->status);
    return send(scrubber);
}

Status scrub_tensor(const Tensor *tensor, unsigned char mark, Scrubbed *found) {
    Scrubber scrubber = {0};
    scrubber_read(&scrubber, tensor, mark, found);
    return scrubber_finish(&scrubber);
}
