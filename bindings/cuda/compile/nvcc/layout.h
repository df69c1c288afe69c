/* Lays a Source out as files for nvcc. nvcc gives its arguments to a shell, so nothing that a
 * script wrote goes there but its options: files get plain names, folders are reached through
 * links, and defines are written into the source. */
#ifndef GPUBENCH_CUDA_LAYOUT_H
#define GPUBENCH_CUDA_LAYOUT_H

#include "bindings/base/compiled.h"
#include "bindings/base/words.h"
#include "bindings/system/scratch.h"

#include <stdio.h>

/* The name of what nvcc makes, in the scratch: see scratch_read. */
#define NVCC_OUTPUT "gpubench-output"

typedef struct {
    const Source *source;
    const Scratch *scratch;
    Words *arguments; /* receives the source's options, folders and file */
    Words folders;    /* where each link leads; the caller frees them */
} Layout;

Status layout_write(Layout *layout, const char *trailer);

/* Copies `text`, with the user's own name in place of each path of the layout. */
void layout_restore_names(const Layout *layout, const char *text, FILE *out);

/* Whether the path is of a file that was written for this run, and not of one behind a link. */
bool layout_owns(const Layout *layout, const char *path);

#endif
