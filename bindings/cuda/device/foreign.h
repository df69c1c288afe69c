/* Orders the work of foreign code against the runner's own. */
#ifndef GPUBENCH_CUDA_FOREIGN_H
#define GPUBENCH_CUDA_FOREIGN_H

#include "bindings/cuda/device/state.h"

extern const ForeignWork cuda_foreign;

#endif
