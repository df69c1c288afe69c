/* Compiles CUDA C++ with NVRTC. It needs no device, and may be used from any thread. */
#ifndef GPUBENCH_CUDA_NVRTC_H
#define GPUBENCH_CUDA_NVRTC_H

#include "bindings/base/backend.h"
#include "bindings/cuda/compile/nvrtc/library.h"

/* A cubin or PTX text, and the symbol that each name expression stands for. */
typedef struct {
    char *image;
    size_t size;
    char **symbols;
    size_t symbol_count;
    char *ptx; /* of a cubin */
    char *log; /* or NULL */
    FilesRead files;
} Program;

/* Compiles the source with `trailer` after it. The source's `arch` must be set. `program` must be
 * all zeros or an earlier program, and the caller frees it whatever the status. */
Status nvrtc_compile(const Source *source, const char *trailer, Strings expressions,
                     Program *program);
void program_free(Program *program);

/* Moves all but the symbols into an empty `compiled`, and frees the rest. */
void program_hand_over(Program *program, Compiled *compiled);

/* Whether the path begins with a folder of the toolkit's headers. For use after a compile. */
bool nvrtc_is_toolkit_file(const char *path);

/* Whether one of the options is -std, which nvcc spells the same. */
bool options_name_standard(Strings options);

#endif
