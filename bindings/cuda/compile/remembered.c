#include "bindings/cuda/compile/remembered.h"

#include "bindings/sources/cache/cache.h"

#include <stdlib.h>
#include <string.h>

#define MOST_REMEMBERED_BYTES ((size_t)128 << 20)

typedef struct Entry {
    XXH128_hash_t key;
    uint64_t reader;
    Compiled *compiled;
    char *failure; /* or NULL */
    struct Entry *next;
} Entry;

/* Static, because it is only a cache: an entry is right for any device or script with that key. */
static struct {
    Entry *first;
    size_t bytes;
} remembered;

/* The key does not cover files on disk, which may have changed. So an entry that read any serves
 * only the same `reader`, which reported those files as they were. */
Compiled *remembered_find(const Source *source, const char **failure) {
    XXH128_hash_t key = cache_key(source);
    for (const Entry *entry = remembered.first; entry; entry = entry->next) {
        const FilesRead *files = &entry->compiled->files;
        bool is_self_contained = files->count == 0 && !files->unknown && !entry->failure;
        if (XXH128_isEqual(entry->key, key) &&
            (is_self_contained || entry->reader == source->reader)) {
            *failure = entry->failure;
            return compiled_hold(entry->compiled);
        }
    }
    return NULL;
}

void remembered_add(const Source *source, Compiled *compiled, const char *failure) {
    if (remembered.bytes > MOST_REMEMBERED_BYTES)
        remembered_clear();
    Entry *entry = malloc(sizeof *entry);
    char *copy = failure ? strdup(failure) : NULL;
    if (!entry || (failure && !copy)) {
        free(copy);
        free(entry);
        return;
    }
    *entry =
        (Entry){cache_key(source), source->reader, compiled_hold(compiled), copy, remembered.first};
    remembered.first = entry;
    remembered.bytes += compiled->size + (compiled->ptx ? strlen(compiled->ptx) : 0);
}

void remembered_clear(void) {
    while (remembered.first) {
        Entry *entry = remembered.first;
        remembered.first = entry->next;
        compiled_release(entry->compiled);
        free(entry->failure);
        free(entry);
    }
    remembered.bytes = 0;
}
