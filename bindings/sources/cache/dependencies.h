/* The dependencies of a cache entry, beyond the Source in its key. They are the contents of each
 * file that the compiler read, and whether a file exists at each place where one would hide such a
 * file or answer a __has_include. */
#ifndef GPUBENCH_CACHE_DEPENDENCIES_H
#define GPUBENCH_CACHE_DEPENDENCIES_H

#include "bindings/base/compiled.h"
#include "bindings/sources/cache/fields.h"

#include <time.h>

/* Where a compiler looks for headers, in addition to the source's own folders. */
typedef struct {
    Words open;    /* a user may put any header there */
    Words shipped; /* the compiler's own; only the names in the user's text are checked there */
} HeaderFolders;

/* The current time by the file system's coarse clock, so a file changed later never looks older. */
struct timespec dependencies_now(void);

/* Writes the dependencies. False where they cannot be known, as when a file has changed since the
 * compile's `start`. */
bool dependencies_write(FILE *out, const Source *source, const HeaderFolders *folders,
                        const FilesRead *files, struct timespec start);

/* Reads what dependencies_write wrote, and tells whether every file is still as it was. */
bool dependencies_hold(Fields *fields);

#endif
