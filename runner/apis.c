/* The APIs of this build. */
#include "bindings/cuda/api.h"

const Api *const apis[] = {&cuda_api, NULL};
