/* From a shader's source to SPIR-V that is valid, and that the open device can run. */
#ifndef GPUBENCH_VULKAN_SPIRV_H
#define GPUBENCH_VULKAN_SPIRV_H

#include "bindings/base/backend.h"

typedef struct {
    uint32_t *words; /* the caller frees them, whatever the status */
    size_t count;
} Spirv;

/* Compiles GLSL, or takes SPIR-V as it is. */
Status spirv_from_source(const Source *source, Spirv *spirv);

Status spirv_from_glsl(const Source *source, Spirv *spirv);

/* Unavailable if the device lacks something that the shader declares. */
Status spirv_check_capabilities(const char *file, Spirv spirv);

/* The size of the workgroup variables: a lower bound, since a driver may pad. */
Status spirv_shared_bytes(Spirv spirv, double *bytes);

#endif
