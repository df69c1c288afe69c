/* Finds nvcc and runs it on a Source. It needs no device, and may be used from any thread. */
#ifndef GPUBENCH_CUDA_NVCC_H
#define GPUBENCH_CUDA_NVCC_H

#include "bindings/base/compiled.h"
#include "bindings/base/facts.h"
#include "bindings/cuda/compile/nvcc/layout.h"
#include "bindings/sources/cache/cache.h"

typedef struct {
    Scratch scratch;
    char output[PATH_MAX]; /* the whole path of NVCC_OUTPUT */
    char *log;             /* with the user's own file names; or NULL */
    FilesRead files;
    bool refused; /* nvcc ran, and failed */
} NvccRun;

/* Gives nvcc's path. Without nvcc or a C++ compiler for it, the status is STATUS_UNAVAILABLE. */
Status nvcc_find(const char **path);
void nvcc_survey(Facts *notes);

/* A Compiler's `describe`. */
Status nvcc_describe(Words *identity, HeaderFolders *folders);

/* Compiles the source with `trailer` after it. `arguments` say what to make, such as "-cubin"; the
 * output, -arch, -std, folders and defines are added here. The source's `arch` must be set, and its
 * options go to nvcc as they are, so they must have been checked or be trusted. `run` must be all
 * zeros or an earlier run. The caller frees it whatever the status, which removes the output. Its
 * `log` and `files` are filled after a failure too. */
Status nvcc_run(const Source *source, const char *trailer, Strings arguments, NvccRun *run);
void nvcc_run_free(NvccRun *run);

#endif
