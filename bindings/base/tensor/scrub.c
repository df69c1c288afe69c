#include "bindings/base/tensor/scrub.h"

static void rewrite(volatile unsigned *words, Bits count) {
    for (Bits i = 0; i < count; i++)
        words[i] = words[i];
}

Scrubbed scrub_on_host(ScrubWords range, unsigned salt) {
    Scrubbed found = {0};
    if (range.action == SCRUB_POISON) {
        for (Bits i = 0; range.keep && i < range.count; i++)
            range.words[i] = (range.words[i] & range.keep[i]) | (range.mark & ~range.keep[i]);
        if (!range.keep)
            memset(range.words, (unsigned char)range.mark, range.count * sizeof *range.words);
        return found;
    }
    if (range.action == SCRUB_REWRITE)
        rewrite(range.words, range.count);
    unsigned digest = 0;
    for (Bits i = 0; i < range.count; i++) {
        digest += scrub_hash(range.words[i], i, salt);
        if (range.words[i] != range.mark)
            continue;
        if (found.marked++ == 0)
            found.not_first = ~i;
        found.end = i + 1;
    }
    found.digest = digest;
    return found;
}
