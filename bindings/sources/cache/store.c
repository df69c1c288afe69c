#include "bindings/sources/cache/store.h"

#include "bindings/system/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each shard keeps to its share of the bound, so that a write looks through only one. */
enum { SHARDS = 16, LONGEST_NAME = 64 };

/* Set once, as the process opens its cache. */
static struct {
    char folder[PATH_MAX - 2 * LONGEST_NAME];
    size_t shard_bytes;
} store;

void store_open(const char *folder, size_t most_bytes) {
    if (strlen(folder) < sizeof store.folder)
        memcpy(store.folder, folder, strlen(folder) + 1);
    store.shard_bytes = most_bytes / SHARDS;
}

bool store_is_open(void) {
    return store.folder[0] != '\0';
}

static void path_of(XXH128_hash_t key, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%x/%016llx%016llx", store.folder, (unsigned)(key.low64 % SHARDS),
             (unsigned long long)key.high64, (unsigned long long)key.low64);
}

/* Each file ends with this. It covers the key, so an entry under the wrong name counts as
 * damaged. */
static XXH128_hash_t checksum_of(XXH128_hash_t key, const char *bytes, size_t size) {
    XXH128_hash_t pair[] = {key, XXH3_128bits(bytes, size)};
    return XXH3_128bits(pair, sizeof pair);
}

static char *read_checked(FILE *file, XXH128_hash_t key, size_t *size) {
    struct stat facts;
    XXH128_hash_t checksum;
    if (fstat(fileno(file), &facts) != 0 || (size_t)facts.st_size <= sizeof checksum ||
        (size_t)facts.st_size > store.shard_bytes)
        return NULL;
    *size = (size_t)facts.st_size - sizeof checksum;
    char *bytes = malloc(*size);
    if (bytes && fread(bytes, *size, 1, file) == 1 &&
        fread(&checksum, sizeof checksum, 1, file) == 1 &&
        XXH128_isEqual(checksum, checksum_of(key, bytes, *size)))
        return bytes;
    free(bytes);
    return NULL;
}

char *store_get(XXH128_hash_t key, size_t *size) {
    char path[PATH_MAX];
    path_of(key, path);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *bytes = read_checked(file, key, size);
    if (bytes)
        futimens(fileno(file), NULL);
    fclose(file);
    return bytes;
}

typedef struct {
    char name[LONGEST_NAME];
    double used;
    size_t bytes;
} Stored;

static int latest_first(const void *a, const void *b) {
    double left = ((const Stored *)a)->used, right = ((const Stored *)b)->used;
    return (left < right) - (left > right);
}

/* A half-written file that a killed process left has such a name too, so it is evicted as well. */
static bool is_ours(const char *name) {
    return strspn(name, "0123456789abcdef") == 2 * sizeof(XXH128_hash_t) &&
           strlen(name) < LONGEST_NAME;
}

static Stored *list_shard(DIR *shard, size_t *count) {
    Stored *all = NULL;
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(shard));) {
        if (!is_ours(entry->d_name) || fstatat(dirfd(shard), entry->d_name, &facts, 0) != 0)
            continue;
        Stored *more = realloc(all, (*count + 1) * sizeof *all);
        if (!more)
            break;
        all = more;
        Stored *stored = &all[(*count)++];
        memcpy(stored->name, entry->d_name, strlen(entry->d_name) + 1);
        stored->used = (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec;
        stored->bytes = (size_t)facts.st_size;
    }
    return all;
}

static void trim(const char *folder) {
    DIR *shard = opendir(folder);
    if (!shard)
        return;
    size_t count = 0, total = 0;
    Stored *all = list_shard(shard, &count);
    if (all)
        qsort(all, count, sizeof *all, latest_first);
    for (size_t i = 0; all && i < count; i++) {
        total += all[i].bytes;
        if (total > store.shard_bytes)
            unlinkat(dirfd(shard), all[i].name, 0);
    }
    free(all);
    closedir(shard);
}

void store_put(XXH128_hash_t key, const char *bytes, size_t size) {
    XXH128_hash_t checksum = checksum_of(key, bytes, size);
    if (size + sizeof checksum > store.shard_bytes)
        return;
    char path[PATH_MAX], partial[PATH_MAX + LONGEST_NAME];
    path_of(key, path);
    folders_make_above(path, 0);
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int descriptor = mkostemp(partial, O_CLOEXEC);
    if (descriptor < 0)
        return;
    bool is_whole = write(descriptor, bytes, size) == (ssize_t)size &&
                    write(descriptor, &checksum, sizeof checksum) == (ssize_t)sizeof checksum;
    if (close(descriptor) != 0 || !is_whole || rename(partial, path) != 0)
        unlink(partial);
    *strrchr(path, '/') = '\0';
    trim(path);
}

/* A claim is a lock on one byte of an empty file. Two keys with the same byte merely wait in
 * turn. */
bool store_claim(XXH128_hash_t key, bool wait, Claim *claim) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/claims", store.folder);
    folders_make_above(path, 0);
    claim->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (claim->descriptor < 0)
        return true;
    struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(key.high64 >> 33), .l_len = 1};
    int command = wait ? F_OFD_SETLKW : F_OFD_SETLK;
    return TEMP_FAILURE_RETRY(fcntl(claim->descriptor, command, &byte)) == 0 || errno != EAGAIN;
}

void store_release(Claim *claim) {
    if (claim->descriptor < 0)
        return;
    /* A forked child may hold a copy of the descriptor. */
    fcntl(claim->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(claim->descriptor);
    claim->descriptor = -1;
}
