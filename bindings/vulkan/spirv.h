/* From a shader's source to SPIR-V that is valid, and that the open device can run. */
#ifndef GPUBENCH_VULKAN_SPIRV_H
#define GPUBENCH_VULKAN_SPIRV_H

#include "bindings/base/backend.h"

typedef struct {
    const uint32_t *words;
    size_t count;
} Spirv;

/* The back end's `compile`: compiles GLSL, or takes SPIR-V as it is. A shader's headers are in its
 * text by now, so it reads no file. Its signature depends on the device, and waits for loading. */
Status spirv_compile(const Source *source, Compiled **compiled);

static inline Spirv spirv_of(const Compiled *compiled) {
    return (Spirv){(const uint32_t *)compiled->image, compiled->size / sizeof(uint32_t)};
}

Status spirv_from_glsl(const Source *source, Compiled *compiled);

Status spirv_validate(Device *vulkan, const char *name, Spirv spirv);

/* Unavailable if the device lacks something that the shader declares. */
Status spirv_check_capabilities(Device *vulkan, const char *file, Spirv spirv);

/* The size of the workgroup variables: a lower bound, since a driver may pad. */
Status spirv_shared_bytes(Spirv spirv, double *bytes);

#endif
