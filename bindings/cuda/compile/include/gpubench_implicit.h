// What nvcc lets a kernel use without an #include, as cuda_runtime.h brings it in.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <float.h>
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
