/* Splits what nvcc printed into its messages and the files that its stages read. The preprocessor
 * lists its folders for -v and its headers for -H, and the linker lists its files for --trace. */
#ifndef GPUBENCH_CUDA_REPORT_H
#define GPUBENCH_CUDA_REPORT_H

#include "bindings/cuda/compile/nvcc/layout.h"

#include <time.h>

typedef struct {
    const Layout *layout;
    const char *toolkit; /* the folder of nvcc, through which it reaches its own headers */
    struct timespec start;
    Words system_folders; /* that the preprocessor searches unasked; the caller frees them */
} Report;

/* Takes `printed` apart. `log` is NULL where there was no message. */
Status report_read(Report *report, char *printed, char **log, FilesRead *files);

/* Takes apart the rules for make that GCC wrote, which name every header. */
Status report_read_needs(const Report *report, char *rules, FilesRead *files);

#endif
