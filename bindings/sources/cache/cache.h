/* The compile cache: what any process has compiled, on disk, for as long as all that it rests on
 * stays as it was. */
#ifndef GPUBENCH_CACHE_H
#define GPUBENCH_CACHE_H

#include "bindings/sources/cache/dependencies.h"

#include <xxhash.h>

typedef struct {
    /* Fills `compiled`, also where it fails. */
    Status (*compile)(const Source *source, Compiled *compiled);
    /* Optional. Adds whatever tells this compiler from another, and its folders. */
    Status (*describe)(Words *identity, HeaderFolders *folders);
    const char *name;
    /* Whether it fails only for what it was given, and never for want of memory or disk. */
    bool fails_alike;
} Compiler;

typedef enum {
    CACHE_WAIT,    /* for a process that is compiling the same source */
    CACHE_GO_ON,   /* and compile it too, as that process may be paused */
    CACHE_GIVE_UP, /* on it, and on whatever cannot be kept: this process only works ahead */
} CacheManner;

/* A failure may be for a header that is there next time, so it is kept for one `run` only. */
void cache_open(const char *folder, size_t most_bytes, const char *run);
void cache_set_manner(CacheManner manner);

/* Whether CACHE_GIVE_UP has met another process's work since this was last asked. */
bool cache_was_busy(void);

/* `listener` is told the device's architecture, or "", before a script's source is compiled. */
void cache_listen(void (*listener)(const char *arch));

/* The caller releases `compiled`, whatever the status. It may be used from any thread. */
Status cache_compile(const Compiler *compiler, const Source *source, Compiled **compiled);

/* Of all that is in the Source itself. */
XXH128_hash_t cache_key(const Source *source);

/* Adds a program or library by its real path, size and time, as it is too large to read. */
Status cache_identify(Words *identity, const char *path);

#endif
