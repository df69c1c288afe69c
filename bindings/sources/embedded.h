/* The files built into the binary: the runner's Lua, and the bundled scripts and kernels. */
#ifndef GPUBENCH_EMBEDDED_H
#define GPUBENCH_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name;       /* its path in the source tree */
    const char *text, *end; /* a NUL stands at `end` */
} EmbeddedFile;

extern const EmbeddedFile embedded_files[]; /* sorted by name */
extern const size_t embedded_count;

const EmbeddedFile *embedded_find(const char *name);

#endif
