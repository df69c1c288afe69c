/* A folder of entries by key, which any number of processes share. It never fails: whatever cannot
 * be read, written or trusted is a miss. It may be used from any thread. */
#ifndef GPUBENCH_STORE_H
#define GPUBENCH_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <xxhash.h>

/* Until this is called there is no store. Past `most_bytes`, the least recently used entries are
 * removed.
 */
void store_open(const char *folder, size_t most_bytes);
bool store_is_open(void);

/* The caller frees what it gives. NULL for a miss. */
char *store_get(XXH128_hash_t key, size_t *size);
void store_put(XXH128_hash_t key, const char *bytes, size_t size);

/* Says that this thread is making the entry, until it releases the claim or its process dies. */
typedef struct {
    int descriptor;
} Claim;

/* False when another has the claim, and `wait` is false. Release it either way. */
bool store_claim(XXH128_hash_t key, bool wait, Claim *claim);
void store_release(Claim *claim);

#endif
