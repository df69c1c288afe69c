#include <cuda.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <cuda/barrier>
#include <cuda_pipeline.h>

__global__ void takes_a_map(const __grid_constant__ CUtensorMap map) {}

__global__ void answer(float *__restrict__ out) {
    out[threadIdx.x] = sizeof(CUtensorMap) - 86;
}
