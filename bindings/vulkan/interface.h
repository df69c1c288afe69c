/* What a shader takes, found by reflection, and whether it and its launches fit the device. */
#ifndef GPUBENCH_VULKAN_INTERFACE_H
#define GPUBENCH_VULKAN_INTERFACE_H

#include "bindings/vulkan/device.h"
#include "bindings/vulkan/spirv.h"

enum { MAX_SETS = 8, MAX_BINDINGS = 64, MAX_PUSH_BYTES = 256, MAX_NAME = 256 };

typedef struct {
    uint32_t set, binding;
    VkDescriptorType type;
    Element element;
    size_t least_bytes;
} Binding;

/* The parameters are the bindings in order, and then each scalar of the push constants. */
typedef struct {
    char entry[MAX_NAME];
    Signature signature;
    Parameter parameters[MAX_BINDINGS + MAX_PUSH_BYTES];
    Binding bindings[MAX_BINDINGS];
    uint32_t push_offsets[MAX_PUSH_BYTES];
    uint32_t binding_count, set_count, push_count, push_bytes;
} Interface;

/* `entry` may be NULL where there is one entry point. */
Status interface_reflect(const char *file, Spirv spirv, const char *entry, Interface *interface);

/* Validates, reflects, and checks the result against the device's limits. The source's one option,
 * if any, names the entry point. */
Status interface_read(Device *vulkan, const Source *source, Spirv spirv, Interface *interface);

Status interface_check_launch(Device *vulkan, const Interface *interface, const LaunchShape *shape);

#endif
