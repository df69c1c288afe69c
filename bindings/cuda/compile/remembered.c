#include "bindings/cuda/compile/remembered.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define MOST_REMEMBERED_BYTES ((size_t)128 << 20)

typedef struct Entry {
    XXH128_hash_t key;
    uint64_t reader;
    Compiled *compiled;
    char *failure; /* or NULL */
    struct Entry *next;
} Entry;

static Entry *remembered;
static size_t remembered_bytes;

static void mix(XXH128_hash_t *key, const char *text, size_t size) {
    XXH128_hash_t pair[2] = {*key, XXH3_128bits(text, size)};
    *key = XXH3_128bits(pair, sizeof pair);
}

static void mix_strings(XXH128_hash_t *key, Strings strings) {
    mix(key, (const char *)&strings.count, sizeof strings.count);
    for (size_t i = 0; i < strings.count; i++)
        mix(key, strings.items[i], strlen(strings.items[i]));
}

static void mix_files(XXH128_hash_t *key, const SourceFile *files, size_t count) {
    mix(key, (const char *)&count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        mix(key, files[i].name, strlen(files[i].name));
        mix(key, files[i].text, files[i].size);
        mix(key, (const char *)&files[i].early, sizeof files[i].early);
    }
}

static XXH128_hash_t key_of(const Source *source) {
    XXH128_hash_t key = {0, 0};
    mix(&key, source->arch, strlen(source->arch));
    mix_strings(&key, (Strings){&source->compiler, source->compiler != NULL});
    mix_files(&key, &source->file, 1);
    mix_files(&key, source->headers, source->header_count);
    mix_files(&key, source->fallbacks, source->fallback_count);
    mix_strings(&key, source->kernels);
    mix_strings(&key, source->defines);
    mix_strings(&key, source->include);
    mix_strings(&key, source->options);
    return key;
}

/* The key does not cover files on disk. Only the reader that first asked knows what they held. */
Compiled *remembered_find(const Source *source, const char **failure) {
    XXH128_hash_t key = key_of(source);
    for (const Entry *entry = remembered; entry; entry = entry->next) {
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
    if (remembered_bytes > MOST_REMEMBERED_BYTES)
        remembered_clear();
    Entry *entry = malloc(sizeof *entry);
    char *copy = failure ? strdup(failure) : NULL;
    if (!entry || (failure && !copy)) {
        free(copy);
        free(entry);
        return;
    }
    *entry = (Entry){key_of(source), source->reader, compiled_hold(compiled), copy, remembered};
    remembered = entry;
    remembered_bytes += compiled->size;
}

void remembered_clear(void) {
    while (remembered) {
        Entry *entry = remembered;
        remembered = entry->next;
        compiled_release(entry->compiled);
        free(entry->failure);
        free(entry);
    }
    remembered_bytes = 0;
}
