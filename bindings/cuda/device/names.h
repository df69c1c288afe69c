/* The names in cuda.h, which need no driver. */
#ifndef GPUBENCH_CUDA_NAMES_H
#define GPUBENCH_CUDA_NAMES_H

typedef struct {
    const char *name;
    int code;
} CudaName;

/* In lower case and without the prefix; the last has no name. */
extern const CudaName cuda_attribute_names[];

const char *cuda_result_name(long long result);

#endif
