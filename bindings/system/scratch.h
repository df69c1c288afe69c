/* A private temporary folder, which is removed however this process ends. */
#ifndef GPUBENCH_SCRATCH_H
#define GPUBENCH_SCRATCH_H

#include "bindings/base/status.h"

#include <limits.h>
#include <stddef.h>
#include <sys/types.h>

enum { SCRATCH_LONGEST = 1024 };

typedef struct {
    /* It has only plain characters, whatever TMPDIR has, and serves other processes too. */
    char path[SCRATCH_LONGEST];
    int folder;    /* the descriptor through which `path` leads, or -1 */
    pid_t remover; /* or 0 while there is no folder */
    int socket;
} Scratch;

Status scratch_open(Scratch *scratch);

/* Safe on zeros, and to call twice. */
void scratch_close(Scratch *scratch);

/* Makes the folders that `name` lies in, and then the file. */
Status scratch_write(const Scratch *scratch, const char *name, const char *text, size_t size);

/* A NUL follows the bytes, which the caller frees. */
Status scratch_read(const Scratch *scratch, const char *name, char **bytes, size_t *size);

#endif
