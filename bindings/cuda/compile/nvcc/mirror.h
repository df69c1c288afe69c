/* GCC looks for #include "name" first in the folder of the including file, and no option can name
 * another. nvcc compiles a copy of that file, so the copy is put in a mirror of its folder: a
 * folder of links to everything beside the original. The folders above it are mirrored too, for
 * names with "..". */
#ifndef GPUBENCH_CUDA_MIRROR_H
#define GPUBENCH_CUDA_MIRROR_H

#include "bindings/base/compiled.h"

/* A mirror has no link whose name begins with this, so the copy can use such a name. */
#define MIRROR_RESERVED "gpubench-source"

/* Makes `path` lead to a mirror of the file's `beside`. Of two files with one name, that of the
 * earlier folder counts. */
Status mirror_make(const char *path, const SourceFile *file);

/* `*inside` follows `mirror` in a text. Gives the original of the file or folder that it begins
 * with, and moves past that. False where it has none. */
bool mirror_original(const char *mirror, const char **inside, char *original, size_t size);

#endif
