/* What this process has compiled, so that the cases of a sweep compile each source once. */
#ifndef GPUBENCH_CUDA_REMEMBERED_H
#define GPUBENCH_CUDA_REMEMBERED_H

#include "bindings/base/compiled.h"

/* What the source compiled to before, which the caller then holds, or NULL. Its `arch` is set. */
Compiled *remembered_find(const Source *source);

void remembered_add(const Source *source, Compiled *compiled);
void remembered_clear(void);

#endif
