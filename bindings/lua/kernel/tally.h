/* The distinct kernels that some work launches, in order, with how often and what each one takes.
 */
#ifndef GPUBENCH_TALLY_H
#define GPUBENCH_TALLY_H

#include "bindings/base/backend.h"

/* What tells one entry from another. It has no padding. */
typedef struct {
    uint64_t function; /* the same for a kernel that is loaded twice */
    uint32_t grid[3], block[3];
    uint64_t shared; /* dynamic */
} LaunchKey;

typedef struct TallyEntry {
    LaunchKey key;
    uint64_t calls;
    KernelFigures figures;
    struct TallyEntry *next;
    char name[];
} TallyEntry;

/* Begin with all zeros. */
typedef struct {
    TallyEntry *first, *last;
    void *tree; /* of search.h, as a factorisation may launch thousands of different grids */
} Tally;

/* NULL if no entry has that key. */
TallyEntry *tally_find(const Tally *tally, const LaunchKey *key);

/* The key must not be in the tally yet. */
Status tally_add(Tally *tally, const LaunchKey *key, const char *name, KernelFigures figures,
                 uint64_t calls);

Status tally_merge(Tally *tally, const Tally *more);
void tally_clear(Tally *tally);

#endif
