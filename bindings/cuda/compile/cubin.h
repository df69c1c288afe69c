/* Reads what a valid cubin records of its target and its kernels, for a device that has no driver.
 * NVIDIA does not document these records, though nvdisasm names them. A record that is not
 * understood leaves a figure unknown, and a dry run then checks less. */
#ifndef GPUBENCH_CUDA_CUBIN_H
#define GPUBENCH_CUDA_CUBIN_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int cc;        /* 0 where it is not known */
    bool is_exact; /* such as sm_90a, which no later card runs */
} Target;

/* Whatever is not recorded is 0. */
typedef struct {
    int registers, shared_bytes, local_bytes, barriers;
    int most_threads; /* by its launch bounds */
} CubinKernel;

Target cubin_target(const char *image);
CubinKernel cubin_kernel(const char *image, const char *symbol);

/* False where the kernel has no parameter of that index. */
bool cubin_parameter(const char *image, const char *symbol, size_t index, size_t *offset,
                     size_t *bytes);

#endif
