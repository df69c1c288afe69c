/* What a compile rests on beside its Source: the contents of each file that the compiler read, and
 * the absence of each that would have hidden one of those, or answered a __has_include. */
#ifndef GPUBENCH_GROUNDS_H
#define GPUBENCH_GROUNDS_H

#include "bindings/base/compiled.h"
#include "bindings/sources/cache/fields.h"

#include <time.h>

/* Where a compiler looks for headers, beside the source's own folders. */
typedef struct {
    Words open;    /* in which any header may turn up */
    Words shipped; /* which change with the compiler, unless a library is installed there */
} HeaderFolders;

/* A moment that no later change of a file has a time before. */
struct timespec grounds_now(void);

/* False where they cannot be known, as when a file has changed since the compile's `start`. */
bool grounds_write(FILE *out, const Source *source, const HeaderFolders *folders,
                   const FilesRead *files, struct timespec start);

/* Whether all that was written is still so. */
bool grounds_hold(Fields *fields);

#endif
