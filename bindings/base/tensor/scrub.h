/* A scrub passes once over 32-bit words, and sums them up in a few numbers, so that memory of any
 * size is compared without a copy or a download. The host and a CUDA device both compile this. */
#ifndef GPUBENCH_SCRUB_H
#define GPUBENCH_SCRUB_H

#include "bindings/base/element_math.h"

enum { SCRUB_MOST_RANGES = 16 };

/* New memory is filled with the first poison. Repeated through an element of any type, the four
 * bytes make a NaN or -1, a huge number, a huge negative one and a tiny one. So no code that reads
 * poison gets the same answer from them all. */
enum { POISON = 0xFF, POISON_HUGE = 0x7B, POISON_NEGATIVE = 0xF7, POISON_TINY = 0x01, POISONS = 4 };

ELEMENT_FUNCTION unsigned char scrub_poison(unsigned turn) {
    const unsigned char poisons[POISONS] = {POISON, POISON_HUGE, POISON_NEGATIVE, POISON_TINY};
    return poisons[turn % POISONS];
}

typedef enum {
    SCRUB_READ,
    SCRUB_POISON,  /* writes the mark, and finds nothing */
    SCRUB_REWRITE, /* writes each word back as it was, which leaves a cache as poisoning does */
} ScrubAction;

/* All zeros for no words. Positions count words from the range's start. */
typedef struct {
    Bits digest;    /* its low 32 bits are the sum of scrub_hash over the words */
    Bits marked;    /* how many equal the mark */
    Bits not_first; /* the complement of the first such position, so that it too is a maximum */
    Bits end;       /* one past the last */
} Scrubbed;

typedef struct {
    unsigned *words;
    Bits count;
    ScrubAction action;
    unsigned mark;
    const unsigned *keep; /* optional: the bits that poisoning leaves as they are */
} ScrubWords;

/* A CUDA kernel's argument. Tile t is the t-th share of every range. */
typedef struct {
    ScrubWords ranges[SCRUB_MOST_RANGES];
    unsigned count, tiles, salt;
} ScrubPlan;

/* Where that kernel's blocks add up what they find. */
typedef struct {
    Scrubbed found[SCRUB_MOST_RANGES];
    unsigned blocks_ended;
} ScrubSums;

/* Each step can be undone, so a change of one word always changes the sum. */
ELEMENT_FUNCTION unsigned scrub_hash(unsigned word, Bits position, unsigned salt) {
    unsigned x = (word ^ salt) * 0x7FEB352DU;
    x = (x ^ (x >> 15) ^ (unsigned)position * 0x9E3779B9U) * 0x846CA68BU;
    x = (x ^ (x >> 16)) * 0x85EBCA6BU;
    return x ^ (x >> 13);
}

#ifndef __CUDACC_RTC__
/* Adds what was found in a part that begins at `position`. */
static inline void scrubbed_add(Scrubbed *whole, Scrubbed part, Bits position) {
    whole->digest = (unsigned)(whole->digest + part.digest);
    if (part.marked == 0)
        return;
    Bits not_first = part.not_first - position, end = part.end + position;
    whole->marked += part.marked;
    whole->not_first = not_first > whole->not_first ? not_first : whole->not_first;
    whole->end = end > whole->end ? end : whole->end;
}

Scrubbed scrub_on_host(ScrubWords range, unsigned salt);
#endif

#endif
