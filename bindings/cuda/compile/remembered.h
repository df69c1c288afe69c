/* What this process has compiled, so that the cases of a sweep compile each source once. */
#ifndef GPUBENCH_CUDA_REMEMBERED_H
#define GPUBENCH_CUDA_REMEMBERED_H

#include "bindings/base/compiled.h"

/* What the source compiled to before, or NULL. The caller releases it. The source's `arch` must be
 * set.
 * `failure` is set as it was added, and lasts until the next call of remembered_add. */
Compiled *remembered_find(const Source *source, const char **failure);

/* `failure` is the message of a compile that failed, or NULL. */
void remembered_add(const Source *source, Compiled *compiled, const char *failure);
void remembered_clear(void);

#endif
