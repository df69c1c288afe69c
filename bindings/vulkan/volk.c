/* volk's table of Vulkan functions, which it fills from the loader on first use. */
#define VOLK_IMPLEMENTATION
#include <volk.h>
