/* A Compiled as the cache keeps it. Only the program that wrote an entry ever reads it. */
#ifndef GPUBENCH_ENTRY_H
#define GPUBENCH_ENTRY_H

#include "bindings/base/compiled.h"
#include "bindings/sources/cache/fields.h"

/* `failure` is the message of a compile that failed, or NULL. */
void entry_write(FILE *out, const Compiled *compiled, const char *failure);

/* NULL where it cannot be read. The caller releases it, and frees `failure`. */
Compiled *entry_read(Fields *fields, size_t kernel_count, char **failure);

#endif
