/* Parts what nvcc printed into its messages and the headers that the preprocessor's -H listed. */
#ifndef GPUBENCH_CUDA_REPORT_H
#define GPUBENCH_CUDA_REPORT_H

#include "bindings/cuda/compile/nvcc/layout.h"

#include <time.h>

typedef struct {
    const Layout *layout;
    const char *toolkit; /* the folder of nvcc, through which it reaches its own headers */
    struct timespec start;
} Report;

/* Takes `printed` apart. `log` is NULL where there was no message. */
Status report_read(const Report *report, char *printed, char **log, FilesRead *files);

/* Takes apart the rules for make that GCC wrote. */
Status report_read_needs(const Report *report, char *rules, Words *paths);

#endif
