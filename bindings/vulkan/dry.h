/* The device of a dry run (`gpubench check`). Shaders are compiled and launches are checked for
 * real, against the limits of a recent NVIDIA card, but nothing is allocated and nothing runs. */
#ifndef GPUBENCH_VULKAN_DRY_H
#define GPUBENCH_VULKAN_DRY_H

#include "bindings/base/backend.h"

void vulkan_dry_install(Backend *backend);

#endif
