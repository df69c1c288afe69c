/* Writes a file whole or not at all: the old contents stay until the new ones are on disk.
 */
#ifndef GPUBENCH_REPLACEMENT_H
#define GPUBENCH_REPLACEMENT_H

#include "bindings/base/status.h"

#include <stdio.h>

/* Fails where replacement_write would be refused, and writes nothing. */
Status replacement_check(const char *path);

/* A link is followed, and a file that is there keeps its mode. Messages leave out the path. */
Status replacement_write(const char *path, Status (*fill)(FILE *file, void *context),
                         void *context);

#endif
