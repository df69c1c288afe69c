#include "bindings/base/tensor/sweep.h"

static void rewrite(volatile unsigned *words, Bits count) {
    for (Bits i = 0; i < count; i++)
        words[i] = words[i];
}

Swept sweep_on_host(SweepWords range, unsigned salt) {
    Swept found = {0};
    if (range.action == SWEEP_POISON) {
        for (Bits i = 0; range.keep && i < range.count; i++)
            range.words[i] = (range.words[i] & range.keep[i]) | (range.mark & ~range.keep[i]);
        if (!range.keep)
            memset(range.words, (unsigned char)range.mark, range.count * sizeof *range.words);
        return found;
    }
    if (range.action == SWEEP_REWRITE)
        rewrite(range.words, range.count);
    unsigned digest = 0;
    for (Bits i = 0; i < range.count; i++) {
        digest += sweep_hash(range.words[i], i, salt);
        if (range.words[i] != range.mark)
            continue;
        if (found.marked++ == 0)
            found.not_first = ~i;
        found.end = i + 1;
    }
    found.digest = digest;
    return found;
}
