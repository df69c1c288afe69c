/* Compute pipelines and their bound dispatches. A module is one pipeline, and is its own kernel. */
#ifndef GPUBENCH_VULKAN_KERNEL_H
#define GPUBENCH_VULKAN_KERNEL_H

#include "bindings/vulkan/commands.h"

Status vulkan_load(const Source *source, Compiled *compiled, Module **module);
void vulkan_unload(Module *module);
Kernel *vulkan_kernel(Module *module, size_t index);
const Signature *vulkan_signature(const Kernel *kernel);

/* Compiles and loads one of the back end's own shaders. */
Status vulkan_compile(const Source *source, Module **module);

Status vulkan_prepare(Kernel *kernel, const LaunchShape *shape, Launch **launch);
void vulkan_discard(Launch *launch);
Status vulkan_enqueue(Launch *launch, Queue *queue);

/* Destroys the discarded launches that no submission after `finished` uses. */
void vulkan_collect_launches(Serial finished);

#endif
