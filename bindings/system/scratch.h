/* A private temporary folder, which is removed however this process ends. */
#ifndef GPUBENCH_SCRATCH_H
#define GPUBENCH_SCRATCH_H

#include "bindings/base/status.h"

#include <limits.h>
#include <stddef.h>
#include <sys/types.h>

enum { SCRATCH_LONGEST = 1024 };

typedef struct {
    /* Has no character that a shell treats specially, and is valid in other processes too. */
    char path[SCRATCH_LONGEST];
    int folder;    /* where `path` is /proc/PID/fd/N, that descriptor; otherwise -1 */
    pid_t remover; /* the process that will remove the folder; 0 while there is no folder */
    int socket;    /* closing it tells the remover to go ahead */
} Scratch;

Status scratch_open(Scratch *scratch);

/* Safe to call twice, and on a Scratch that is all zeros. */
void scratch_close(Scratch *scratch);

/* A folder that is made on the first call, and lasts as long as the process. For one thread only.
 */
Status scratch_of_process(const Scratch **scratch);

/* Makes the folders that `name` lies in, and then the file. */
Status scratch_write(const Scratch *scratch, const char *name, const char *text, size_t size);

/* A NUL follows the bytes, which the caller frees. */
Status scratch_read(const Scratch *scratch, const char *name, char **bytes, size_t *size);

#endif
