/* Takes kernels out of a file with nvcc. Only its device code is built, so no host code can run. */
#ifndef GPUBENCH_CUDA_NVCC_KERNELS_H
#define GPUBENCH_CUDA_NVCC_KERNELS_H

#include "bindings/base/compiled.h"

/* Fills an empty `compiled`. The source's `arch` must be set. */
Status nvcc_compile_kernels(const Source *source, Compiled *compiled);

#endif
