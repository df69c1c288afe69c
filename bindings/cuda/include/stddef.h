// NVRTC has no C library; libcu++ has this part of it.
#pragma once
#include <cuda/std/cstddef>
typedef decltype((char *)0 - (char *)0) ptrdiff_t;
