#pragma once
#include "../constants.h"
#include "cuda_fp16.h"
#include <stdint.h>

template <typename T> __host__ __device__ __forceinline__ T twice(T x) { return FACTOR * x; }
