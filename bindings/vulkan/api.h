/* The `vulkan` table of scripts. */
#ifndef GPUBENCH_VULKAN_API_H
#define GPUBENCH_VULKAN_API_H

#include "bindings/lua/devices.h"

extern const Api vulkan_api;

#endif
