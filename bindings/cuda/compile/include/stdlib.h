// What device code can use of this header is built into NVRTC.
#pragma once
#include <stddef.h>
