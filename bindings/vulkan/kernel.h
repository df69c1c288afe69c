/* Compute pipelines and their bound dispatches. A module is one pipeline, and is its own kernel. */
#ifndef GPUBENCH_VULKAN_KERNEL_H
#define GPUBENCH_VULKAN_KERNEL_H

#include "bindings/vulkan/commands.h"

Status vulkan_load(Device *vulkan, const Source *source, Compiled *compiled, Module **module);
void vulkan_unload(Device *vulkan, Module *module);
Kernel *vulkan_kernel(Module *module, size_t index);
const Signature *vulkan_signature(const Kernel *kernel);

/* Compiles and loads one of the back end's own shaders. */
Status vulkan_compile(Device *vulkan, const Source *source, Module **module);

Status vulkan_prepare(Device *vulkan, Kernel *kernel, const LaunchShape *shape, Launch **launch);
void vulkan_discard(Device *vulkan, Launch *launch);
Status vulkan_enqueue(Device *vulkan, Launch *launch, Queue *queue);

/* Destroys the discarded launches that no submission after `finished` uses. */
void vulkan_collect_launches(Device *vulkan, Serial finished);

#endif
