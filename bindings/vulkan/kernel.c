#include "bindings/vulkan/kernel.h"

#include "bindings/vulkan/interface.h"
#include "bindings/vulkan/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Interface interface; /* first, so that the dry device's kernels can be interfaces alone */
    VkDescriptorSetLayout sets[MAX_SETS];
    VkPipelineLayout layout;
    VkPipeline pipeline;
} Pipeline;

typedef struct Dispatch {
    const Pipeline *pipeline;
    VkDescriptorPool pool;
    VkDescriptorSet sets[MAX_SETS];
    uint32_t grid[3];
    unsigned char push[MAX_PUSH_BYTES];
    Serial last_use;
    struct Dispatch *next_discarded;
} Dispatch;

static Status create_layout(Device *vulkan, Pipeline *pipeline) {
    const char *doing = "creating a pipeline's layout";
    const Interface *interface = &pipeline->interface;
    for (uint32_t set = 0; set < interface->set_count; set++) {
        VkDescriptorSetLayoutBinding list[MAX_BINDINGS];
        VkDescriptorSetLayoutCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = list};
        for (uint32_t i = 0; i < interface->binding_count; i++) {
            const Binding *binding = &interface->bindings[i];
            if (binding->set == set)
                list[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                    binding->binding, binding->type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        }
        TRY(VULKAN_CREATE(DescriptorSetLayout, &info, &pipeline->sets[set], doing));
    }
    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, interface->push_bytes};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = interface->set_count,
                                       .pSetLayouts = pipeline->sets,
                                       .pushConstantRangeCount = push.size > 0,
                                       .pPushConstantRanges = &push};
    return VULKAN_CREATE(PipelineLayout, &info, &pipeline->layout, doing);
}

static Status create_pipeline(Device *vulkan, Pipeline *pipeline, Spirv spirv) {
    const char *doing = "compiling the shader for the device";
    TRY(create_layout(vulkan, pipeline));
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = spirv.count * sizeof *spirv.words,
                                     .pCode = spirv.words};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = pipeline->interface.entry},
        .layout = pipeline->layout};
    TRY(VULKAN_CREATE(ShaderModule, &code, &info.stage.module, doing));
    VkResult result = vkCreateComputePipelines(vulkan->device, VK_NULL_HANDLE, 1, &info, NULL,
                                               &pipeline->pipeline);
    vkDestroyShaderModule(vulkan->device, info.stage.module, NULL);
    return vulkan_check(result, doing);
}

Status vulkan_load(Device *vulkan, const Source *source, Compiled *compiled, Module **module) {
    Pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return status_no_memory();
    Spirv spirv = spirv_of(compiled);
    Status status = interface_read(vulkan, source, spirv, &pipeline->interface);
    if (status == STATUS_OK)
        status = create_pipeline(vulkan, pipeline, spirv);
    if (status == STATUS_OK)
        *module = (Module *)pipeline;
    else
        vulkan_unload(vulkan, (Module *)pipeline);
    return status;
}

Status vulkan_compile(Device *vulkan, const Source *source, Module **module) {
    Compiled *compiled = NULL;
    Status status = spirv_compile(source, &compiled);
    if (status == STATUS_OK)
        status = vulkan_load(vulkan, source, compiled, module);
    compiled_release(compiled);
    return status;
}

void vulkan_unload(Device *vulkan, Module *module) {
    Pipeline *pipeline = (Pipeline *)module;
    if (pipeline->pipeline)
        commands_wait(vulkan);
    vkDestroyPipeline(vulkan->device, pipeline->pipeline, NULL);
    vkDestroyPipelineLayout(vulkan->device, pipeline->layout, NULL);
    for (uint32_t set = 0; set < pipeline->interface.set_count; set++)
        vkDestroyDescriptorSetLayout(vulkan->device, pipeline->sets[set], NULL);
    free(pipeline);
}

Kernel *vulkan_kernel(Module *module, size_t index) {
    (void)index;
    return (Kernel *)module;
}

const Signature *vulkan_signature(const Kernel *kernel) {
    return &((const Interface *)kernel)->signature;
}

static Status bind_buffers(Device *vulkan, Dispatch *dispatch, const Argument *arguments) {
    const char *doing = "binding buffers";
    const Interface *interface = &dispatch->pipeline->interface;
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, interface->binding_count},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, interface->binding_count}};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = interface->set_count,
                                       .poolSizeCount = 2,
                                       .pPoolSizes = sizes};
    TRY(VULKAN_CREATE(DescriptorPool, &pool, &dispatch->pool, doing));
    VkDescriptorSetAllocateInfo sets = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                        dispatch->pool, interface->set_count,
                                        dispatch->pipeline->sets};
    TRY(vulkan_check(vkAllocateDescriptorSets(vulkan->device, &sets, dispatch->sets), doing));
    for (uint32_t i = 0; i < interface->binding_count; i++) {
        Memory memory = arguments[i].memory;
        VkDescriptorBufferInfo range = {vulkan_buffer(memory), memory.offset, memory.bytes};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = dispatch->sets[interface->bindings[i].set],
                                      .dstBinding = interface->bindings[i].binding,
                                      .descriptorCount = 1,
                                      .descriptorType = interface->bindings[i].type,
                                      .pBufferInfo = &range};
        vkUpdateDescriptorSets(vulkan->device, 1, &write, 0, NULL);
    }
    return STATUS_OK;
}

Status vulkan_prepare(Device *vulkan, Kernel *kernel, const LaunchShape *shape, Launch **launch) {
    const Pipeline *pipeline = (const Pipeline *)kernel;
    const Interface *interface = &pipeline->interface;
    TRY(interface_check_launch(vulkan, interface, shape));
    Dispatch *dispatch = calloc(1, sizeof *dispatch);
    if (!dispatch)
        return status_no_memory();
    dispatch->pipeline = pipeline;
    memcpy(dispatch->grid, shape->grid, sizeof dispatch->grid);
    for (uint32_t i = 0; i < interface->push_count; i++) {
        const Argument *scalar = &shape->arguments[interface->binding_count + i];
        memcpy(dispatch->push + interface->push_offsets[i], scalar->value, scalar->size);
    }
    Status status =
        interface->set_count ? bind_buffers(vulkan, dispatch, shape->arguments) : STATUS_OK;
    if (status == STATUS_OK)
        *launch = (Launch *)dispatch;
    else
        vulkan_discard(vulkan, (Launch *)dispatch);
    return status;
}

static void destroy_dispatch(Device *vulkan, Dispatch *dispatch) {
    vkDestroyDescriptorPool(vulkan->device, dispatch->pool, NULL);
    free(dispatch);
}

void vulkan_collect_launches(Device *vulkan, Serial finished) {
    for (Dispatch **link = &vulkan->discarded; *link;) {
        Dispatch *dispatch = *link;
        if (dispatch->last_use <= finished) {
            *link = dispatch->next_discarded;
            destroy_dispatch(vulkan, dispatch);
        } else {
            link = &dispatch->next_discarded;
        }
    }
}

/* It does not wait for the device, since the garbage collector may call it within a sample. */
void vulkan_discard(Device *vulkan, Launch *launch) {
    Dispatch *dispatch = (Dispatch *)launch;
    Serial finished = commands_finished(vulkan);
    if (vulkan->collected != finished)
        vulkan_collect_launches(vulkan, finished);
    vulkan->collected = finished;
    if (dispatch->last_use <= finished) {
        destroy_dispatch(vulkan, dispatch);
    } else {
        dispatch->next_discarded = vulkan->discarded;
        vulkan->discarded = dispatch;
    }
}

Status vulkan_enqueue(Device *vulkan, Launch *launch, Queue *queue) {
    (void)queue;
    Dispatch *dispatch = (Dispatch *)launch;
    const Pipeline *pipeline = dispatch->pipeline;
    const Interface *interface = &pipeline->interface;
    VkCommandBuffer commands;
    TRY(commands_begin(vulkan, &commands));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->pipeline);
    if (interface->set_count)
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->layout, 0,
                                interface->set_count, dispatch->sets, 0, NULL);
    if (interface->push_bytes)
        vkCmdPushConstants(commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           interface->push_bytes, dispatch->push);
    vkCmdDispatch(commands, dispatch->grid[0], dispatch->grid[1], dispatch->grid[2]);
    dispatch->last_use = commands_latest(vulkan);
    return commands_end(vulkan);
}
