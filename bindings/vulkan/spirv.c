/* A driver may crash on SPIR-V that is damaged or asks for what the device lacks, so all of it is
 * checked here first. */
#include "bindings/vulkan/spirv.h"

#include "bindings/sources/cache/cache.h"

#include "bindings/vulkan/device.h"

#include <spirv-tools/libspirv.h>
#include <spirv_cross/spirv.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_WORDS = 5, BOUND_WORD = 3 };

static uint32_t opcode(const uint32_t *instruction) {
    return *instruction & SpvOpCodeMask;
}

static const uint32_t *next_instruction(const uint32_t *instruction) {
    return instruction + (*instruction >> SpvWordCountShift);
}

static Status copy_binary(const SourceFile *file, Compiled *compiled) {
    uint32_t magic = SpvMagicNumber;
    if (file->size < sizeof magic || memcmp(file->text, &magic, sizeof magic) != 0)
        return status_failed("%s is not SPIR-V: it does not begin with the magic number",
                             file->name);
    if (file->size % sizeof magic)
        return status_failed("%s is not valid SPIR-V: its %zu bytes are not whole words",
                             file->name, file->size);
    return compiled_copy_image(compiled, file);
}

Status spirv_validate(Device *vulkan, const char *name, Spirv spirv) {
    bool is_13 = vulkan->properties.properties.apiVersion >= VK_API_VERSION_1_3;
    spv_context context = spvContextCreate(is_13 ? SPV_ENV_VULKAN_1_3 : SPV_ENV_VULKAN_1_2);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, vulkan->features.v12.scalarBlockLayout);
    spvValidatorOptionsSetUniformBufferStandardLayout(
        options, vulkan->features.v12.uniformBufferStandardLayout);
    spvValidatorOptionsSetAllowLocalSizeId(options, vulkan->features.v13.maintenance4);
    spv_const_binary_t binary = {spirv.words, spirv.count};
    spv_diagnostic diagnostic = NULL;
    Status status = STATUS_OK;
    if (spvValidateWithOptions(context, options, &binary, &diagnostic) != SPV_SUCCESS)
        status = status_failed("%s is not valid SPIR-V for this device: %s", name,
                               diagnostic ? diagnostic->error : "no reason was given");
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return status;
}

static Status check_capability(Device *vulkan, const char *file, uint32_t capability) {
    const struct VulkanFeatures *has = &vulkan->features;
    VkSubgroupFeatureFlags subgroup = vulkan->properties11.subgroupSupportedOperations;
#define NEEDS(name, present)                                                                       \
    { #name, SpvCapability##name, present }
    const struct {
        const char *name;
        SpvCapability capability;
        uint32_t present;
    } known[] = {
        NEEDS(Shader, true),
        NEEDS(Matrix, true),
        NEEDS(Float16, has->v12.shaderFloat16),
        NEEDS(Float64, has->core.features.shaderFloat64),
        NEEDS(Int8, has->v12.shaderInt8),
        NEEDS(Int16, has->core.features.shaderInt16),
        NEEDS(Int64, has->core.features.shaderInt64),
        NEEDS(Int64Atomics, has->v12.shaderBufferInt64Atomics),
        NEEDS(StorageBuffer16BitAccess, has->v11.storageBuffer16BitAccess),
        NEEDS(UniformAndStorageBuffer16BitAccess, has->v11.uniformAndStorageBuffer16BitAccess),
        NEEDS(StoragePushConstant16, has->v11.storagePushConstant16),
        NEEDS(StorageBuffer8BitAccess, has->v12.storageBuffer8BitAccess),
        NEEDS(UniformAndStorageBuffer8BitAccess, has->v12.uniformAndStorageBuffer8BitAccess),
        NEEDS(StoragePushConstant8, has->v12.storagePushConstant8),
        NEEDS(VariablePointersStorageBuffer, has->v11.variablePointersStorageBuffer),
        NEEDS(VariablePointers, has->v11.variablePointers),
        NEEDS(VulkanMemoryModel, has->v12.vulkanMemoryModel),
        NEEDS(VulkanMemoryModelDeviceScope, has->v12.vulkanMemoryModelDeviceScope),
        NEEDS(GroupNonUniform, subgroup & VK_SUBGROUP_FEATURE_BASIC_BIT),
        NEEDS(GroupNonUniformVote, subgroup & VK_SUBGROUP_FEATURE_VOTE_BIT),
        NEEDS(GroupNonUniformArithmetic, subgroup & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
        NEEDS(GroupNonUniformBallot, subgroup & VK_SUBGROUP_FEATURE_BALLOT_BIT),
        NEEDS(GroupNonUniformShuffle, subgroup & VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
        NEEDS(GroupNonUniformShuffleRelative, subgroup & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT),
        NEEDS(GroupNonUniformClustered, subgroup & VK_SUBGROUP_FEATURE_CLUSTERED_BIT),
        NEEDS(GroupNonUniformQuad, subgroup & VK_SUBGROUP_FEATURE_QUAD_BIT),
        NEEDS(DotProduct, has->v13.shaderIntegerDotProduct),
        NEEDS(DotProductInputAll, has->v13.shaderIntegerDotProduct),
        NEEDS(DotProductInput4x8Bit, has->v13.shaderIntegerDotProduct),
        NEEDS(DotProductInput4x8BitPacked, has->v13.shaderIntegerDotProduct),
        NEEDS(AtomicFloat32AddEXT, has->atomic_float.shaderBufferFloat32AtomicAdd),
        NEEDS(AtomicFloat64AddEXT, has->atomic_float.shaderBufferFloat64AtomicAdd),
        NEEDS(ShaderClockKHR, has->clock.shaderSubgroupClock),
        NEEDS(CooperativeMatrixNV, has->matrix.cooperativeMatrix),
    };
#undef NEEDS
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].capability == capability)
            return known[i].present ? STATUS_OK
                                    : status_unavailable("%s needs %s, which this device lacks",
                                                         file, known[i].name);
    return status_failed("%s declares SPIR-V capability %u, which is not supported", file,
                         capability);
}

Status spirv_compile(const Source *source, Compiled **compiled) {
    static const Compiler glslang = {spirv_from_glsl, .name = "glslang",
                                     .has_repeatable_failures = true};
    if (strcmp(source->language, "spirv") != 0)
        return cache_compile(&glslang, source, compiled);
    TRY(compiled_new(source->kernels.count, compiled));
    return copy_binary(&source->file, *compiled);
}

Status spirv_check_capabilities(Device *vulkan, const char *file, Spirv spirv) {
    const uint32_t *end = spirv.words + spirv.count;
    for (const uint32_t *at = spirv.words + HEADER_WORDS; at < end; at = next_instruction(at))
        if (opcode(at) == SpvOpCapability)
            TRY(check_capability(vulkan, file, at[1]));
    return STATUS_OK;
}

/* Notes a type's size, or a constant's value, under its id. Doubles cannot overflow. */
static void note_size(const uint32_t *at, double *of) {
    switch (opcode(at)) {
    case SpvOpTypeBool: of[at[1]] = 4; break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: of[at[1]] = at[2] / 8.0; break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: of[at[1]] = of[at[2]] * at[3]; break;
    case SpvOpTypeArray: of[at[1]] = of[at[2]] * of[at[3]]; break;
    case SpvOpTypePointer: of[at[1]] = of[at[3]]; break;
    case SpvOpConstant:
    case SpvOpSpecConstant: of[at[2]] = at[3]; break;
    case SpvOpTypeStruct:
        for (const uint32_t *member = at + 2; member < next_instruction(at); member++)
            of[at[1]] += of[*member];
        break;
    default: break;
    }
}

Status spirv_shared_bytes(Spirv spirv, double *bytes) {
    double *of = calloc(spirv.words[BOUND_WORD], sizeof *of);
    if (!of)
        return status_no_memory();
    *bytes = 0;
    const uint32_t *end = spirv.words + spirv.count;
    for (const uint32_t *at = spirv.words + HEADER_WORDS; at < end; at = next_instruction(at)) {
        note_size(at, of);
        if (opcode(at) == SpvOpVariable && at[3] == SpvStorageClassWorkgroup)
            *bytes += of[at[1]];
    }
    free(of);
    return STATUS_OK;
}
