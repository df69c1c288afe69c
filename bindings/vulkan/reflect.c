/* Reads a shader's entry point, bindings and push constants with SPIRV-Cross. */
#include "bindings/vulkan/interface.h"

#include <spirv_cross/spirv_cross_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file;
    spvc_context context;
    spvc_compiler compiler;
    spvc_resources resources;
    Interface *interface;
} Reader;

static Status checked(const Reader *reader, spvc_result result) {
    if (result == SPVC_SUCCESS)
        return STATUS_OK;
    return status_failed("%s cannot be read: %s", reader->file,
                         spvc_context_get_last_error_string(reader->context));
}

static Element element_of(spvc_type type) {
    switch (spvc_type_get_basetype(type)) {
    case SPVC_BASETYPE_INT8: return ELEMENT_I8;
    case SPVC_BASETYPE_UINT8: return ELEMENT_U8;
    case SPVC_BASETYPE_INT16: return ELEMENT_I16;
    case SPVC_BASETYPE_UINT16: return ELEMENT_U16;
    case SPVC_BASETYPE_INT32: return ELEMENT_I32;
    case SPVC_BASETYPE_UINT32: return ELEMENT_U32;
    case SPVC_BASETYPE_INT64: return ELEMENT_I64;
    case SPVC_BASETYPE_UINT64: return ELEMENT_U64;
    case SPVC_BASETYPE_FP16: return ELEMENT_F16;
    case SPVC_BASETYPE_FP32: return ELEMENT_F32;
    case SPVC_BASETYPE_FP64: return ELEMENT_F64;
    default: return ELEMENT_ANY;
    }
}

static spvc_type member_type(const Reader *reader, spvc_type parent, unsigned member) {
    return spvc_compiler_get_type_handle(reader->compiler,
                                         spvc_type_get_member_type(parent, member));
}

/* The WGSL translator fills the gaps that @size and @align leave with members of this name. */
static bool is_padding(const Reader *reader, spvc_type parent, unsigned member) {
    static const char prefix[] = "wgsl_padding";
    const char *name =
        spvc_compiler_get_member_name(reader->compiler, spvc_type_get_base_type_id(parent), member);
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* The one element type that a block is made of, or ELEMENT_ANY for a mixture. */
static Element uniform_element(const Reader *reader, spvc_type type) {
    Element element = element_of(type);
    bool first = true;
    for (unsigned i = 0; i < spvc_type_get_num_member_types(type); i++) {
        if (is_padding(reader, type, i))
            continue;
        Element own = uniform_element(reader, member_type(reader, type, i));
        element = first || own == element ? own : ELEMENT_ANY;
        first = false;
    }
    return element;
}

static Status add_binding(Reader *reader, const spvc_reflected_resource *resource,
                          VkDescriptorType type) {
    Interface *interface = reader->interface;
    spvc_compiler compiler = reader->compiler;
    spvc_type block = spvc_compiler_get_type_handle(compiler, resource->base_type_id);
    if (spvc_type_get_num_array_dimensions(
            spvc_compiler_get_type_handle(compiler, resource->type_id)))
        return status_failed("%s: '%s' is an array of buffers, which is not supported",
                             reader->file, resource->name);
    Binding new = {spvc_compiler_get_decoration(compiler, resource->id, SpvDecorationDescriptorSet),
                   spvc_compiler_get_decoration(compiler, resource->id, SpvDecorationBinding), type,
                   uniform_element(reader, block), 0};
    TRY(checked(reader, spvc_compiler_get_declared_struct_size(compiler, block, &new.least_bytes)));
    for (Binding *old = interface->bindings; old < interface->bindings + interface->binding_count;
         old++) {
        if (old->set != new.set || old->binding != new.binding)
            continue;
        /* Several blocks may be views of one buffer. */
        if (old->type != type)
            return status_failed("%s: binding %u is both a uniform and a storage buffer",
                                 reader->file, new.binding);
        old->element = old->element == new.element ? new.element : ELEMENT_ANY;
        old->least_bytes = old->least_bytes > new.least_bytes ? old->least_bytes : new.least_bytes;
        return STATUS_OK;
    }
    if (interface->binding_count == MAX_BINDINGS)
        return status_failed("%s has more than %d buffers", reader->file, MAX_BINDINGS);
    interface->bindings[interface->binding_count++] = new;
    return STATUS_OK;
}

static Status add_scalar(Reader *reader, Element element, size_t offset) {
    Interface *interface = reader->interface;
    if (offset + element_size(element) > interface->push_bytes ||
        interface->push_count == MAX_PUSH_BYTES)
        return status_failed("%s: the push constants overlap", reader->file);
    interface->parameters[interface->binding_count + interface->push_count] =
        (Parameter){.kind = PARAMETER_NUMBER, .element = element, .size = element_size(element)};
    interface->push_offsets[interface->push_count++] = (uint32_t)offset;
    return STATUS_OK;
}

static Status add_members(Reader *reader, spvc_type parent, size_t offset);

/* Adds one element of a member: a struct, or the scalars of a matrix column by column. */
static Status add_element(Reader *reader, spvc_type parent, unsigned member, size_t offset) {
    spvc_type type = member_type(reader, parent, member);
    spvc_type_id parent_id = spvc_type_get_base_type_id(parent);
    if (spvc_type_get_basetype(type) == SPVC_BASETYPE_STRUCT)
        return add_members(
            reader,
            spvc_compiler_get_type_handle(reader->compiler, spvc_type_get_base_type_id(type)),
            offset);
    Element element = element_of(type);
    unsigned across = 0;
    if (spvc_type_get_columns(type) > 1)
        TRY(checked(reader, spvc_compiler_type_struct_member_matrix_stride(reader->compiler, parent,
                                                                           member, &across)));
    size_t down = element_size(element);
    bool row_major = spvc_compiler_has_member_decoration(reader->compiler, parent_id, member,
                                                         SpvDecorationRowMajor);
    for (size_t column = 0; column < spvc_type_get_columns(type); column++)
        for (size_t row = 0; row < spvc_type_get_vector_size(type); row++)
            TRY(add_scalar(reader, element,
                           offset + (row_major ? row * across + column * down
                                               : column * across + row * down)));
    return STATUS_OK;
}

static Status add_members(Reader *reader, spvc_type parent, size_t offset) {
    for (unsigned member = 0; member < spvc_type_get_num_member_types(parent); member++) {
        if (is_padding(reader, parent, member))
            continue;
        spvc_type type = member_type(reader, parent, member);
        unsigned start, stride = 0, dimensions = spvc_type_get_num_array_dimensions(type);
        TRY(checked(reader, spvc_compiler_type_struct_member_offset(reader->compiler, parent,
                                                                    member, &start)));
        if (dimensions)
            TRY(checked(reader, spvc_compiler_type_struct_member_array_stride(
                                    reader->compiler, parent, member, &stride)));
        /* The stride is the outermost dimension's, which is listed last. */
        size_t count = 1;
        for (unsigned i = 0; i < dimensions; i++) {
            unsigned length = spvc_type_get_array_dimension(type, i);
            if (!spvc_type_array_dimension_is_literal(type, i) || length == 0)
                return status_failed("%s: push-constant arrays need a fixed size", reader->file);
            count *= length;
            stride /= i + 1 < dimensions ? length : 1;
        }
        for (size_t i = 0; i < count; i++)
            TRY(add_element(reader, parent, member, offset + start + i * stride));
    }
    return STATUS_OK;
}

static Status add_push_constants(Reader *reader, const spvc_reflected_resource *resource) {
    spvc_type block = spvc_compiler_get_type_handle(reader->compiler, resource->base_type_id);
    size_t bytes = 0;
    TRY(checked(reader, spvc_compiler_get_declared_struct_size(reader->compiler, block, &bytes)));
    if (bytes > MAX_PUSH_BYTES)
        return status_failed("%s needs %zu bytes of push constants, past the limit of %d",
                             reader->file, bytes, MAX_PUSH_BYTES);
    reader->interface->push_bytes = (uint32_t)(bytes + 3) / 4 * 4;
    return add_members(reader, block, 0);
}

static int by_set_and_binding(const void *left, const void *right) {
    const Binding *a = left, *b = right;
    uint64_t first = (uint64_t)a->set << 32 | a->binding;
    uint64_t second = (uint64_t)b->set << 32 | b->binding;
    return (first > second) - (first < second);
}

static Status read_resources(Reader *reader) {
    /* Push constants come last, as their parameters follow the buffers'. */
    static const spvc_resource_type kinds[] = {
        SPVC_RESOURCE_TYPE_STORAGE_IMAGE,          SPVC_RESOURCE_TYPE_SAMPLED_IMAGE,
        SPVC_RESOURCE_TYPE_SEPARATE_IMAGE,         SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS,
        SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE, SPVC_RESOURCE_TYPE_STORAGE_BUFFER,
        SPVC_RESOURCE_TYPE_UNIFORM_BUFFER,         SPVC_RESOURCE_TYPE_PUSH_CONSTANT,
    };
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        const spvc_reflected_resource *list;
        size_t count;
        TRY(checked(reader, spvc_resources_get_resource_list_for_type(reader->resources, kinds[k],
                                                                      &list, &count)));
        for (const spvc_reflected_resource *one = list; one < list + count; one++) {
            if (kinds[k] == SPVC_RESOURCE_TYPE_STORAGE_BUFFER)
                TRY(add_binding(reader, one, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER));
            else if (kinds[k] == SPVC_RESOURCE_TYPE_UNIFORM_BUFFER)
                TRY(add_binding(reader, one, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER));
            else if (kinds[k] == SPVC_RESOURCE_TYPE_PUSH_CONSTANT)
                TRY(add_push_constants(reader, one));
            else
                return status_failed("%s: '%s' is not supported: only buffers can be bound",
                                     reader->file, one->name);
        }
    }
    qsort(reader->interface->bindings, reader->interface->binding_count, sizeof(Binding),
          by_set_and_binding);
    return STATUS_OK;
}

static Status choose_entry(Reader *reader, const char *wanted) {
    const spvc_entry_point *entries;
    size_t count, matches = 0;
    TRY(checked(reader, spvc_compiler_get_entry_points(reader->compiler, &entries, &count)));
    for (size_t i = 0; i < count; i++)
        if (entries[i].execution_model == SpvExecutionModelGLCompute &&
            strlen(entries[i].name) < MAX_NAME && (!wanted || !strcmp(wanted, entries[i].name))) {
            snprintf(reader->interface->entry, MAX_NAME, "%s", entries[i].name);
            matches++;
        }
    if (matches > 1)
        return status_failed("%s has several entry points: choose one with `name`", reader->file);
    if (matches == 0)
        return status_failed("%s has no compute entry point%s%s", reader->file,
                             wanted ? " named " : "", wanted ? wanted : "");
    TRY(checked(reader, spvc_compiler_set_entry_point(reader->compiler, reader->interface->entry,
                                                      SpvExecutionModelGLCompute)));
    if (count == 1)
        return checked(reader,
                       spvc_compiler_create_shader_resources(reader->compiler, &reader->resources));
    /* Among several entry points, each takes only the buffers that it uses. */
    spvc_set used;
    TRY(checked(reader, spvc_compiler_get_active_interface_variables(reader->compiler, &used)));
    return checked(reader, spvc_compiler_create_shader_resources_for_active_variables(
                               reader->compiler, &reader->resources, used));
}

static void read_block(Reader *reader) {
    spvc_specialization_constant sizes[3];
    spvc_compiler_get_work_group_size_specialization_constants(reader->compiler, &sizes[0],
                                                               &sizes[1], &sizes[2]);
    for (unsigned axis = 0; axis < 3; axis++)
        reader->interface->signature.block[axis] =
            sizes[axis].id
                ? spvc_constant_get_scalar_u32(
                      spvc_compiler_get_constant_handle(reader->compiler, sizes[axis].id), 0, 0)
                : spvc_compiler_get_execution_mode_argument_by_index(
                      reader->compiler, SpvExecutionModeLocalSize, axis);
}

static Status read_all(Reader *reader, Spirv spirv, const char *entry) {
    spvc_parsed_ir parsed;
    TRY(checked(reader,
                spvc_context_parse_spirv(reader->context, spirv.words, spirv.count, &parsed)));
    TRY(checked(reader,
                spvc_context_create_compiler(reader->context, SPVC_BACKEND_NONE, parsed,
                                             SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &reader->compiler)));
    TRY(choose_entry(reader, entry));
    read_block(reader);
    return read_resources(reader);
}

Status interface_reflect(const char *file, Spirv spirv, const char *entry, Interface *interface) {
    Reader reader = {.file = file, .interface = interface};
    if (spvc_context_create(&reader.context) != SPVC_SUCCESS)
        return status_no_memory();
    Status status = read_all(&reader, spirv, entry);
    spvc_context_destroy(reader.context);
    return status;
}
