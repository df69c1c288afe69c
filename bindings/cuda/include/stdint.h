// NVRTC has no C library; libcu++ has this part of it.
#pragma once
#include <cuda/std/cstdint>
