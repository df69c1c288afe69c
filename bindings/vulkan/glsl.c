/* Compiles GLSL with glslang. */
#include "bindings/vulkan/spirv.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The text that goes before the shader's: a #define for each NAME=VALUE. The caller frees it. */
static char *make_preamble(Strings defines) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; i < defines.count; i++) {
        const char *define = defines.items[i];
        int name = (int)strcspn(define, "=");
        fprintf(out, "#define %.*s %s\n", name, define, define[name] ? define + name + 1 : "1");
    }
    fclose(out);
    return text;
}

/* Rewrites glslang's "ERROR: 0:12: ..." as "file:12: ...", and drops its count of errors. */
static Status compile_error(const char *file, const char *log) {
    static const char prefix[] = "ERROR: ";
    status_set("%s does not compile:", file);
    while (*log) {
        size_t length = strcspn(log, "\n");
        bool is_summary = memmem(log, length, "compilation errors.", 19) ||
                          memmem(log, length, "compilation terminated", 22);
        if (strncmp(log, prefix, strlen(prefix)) == 0 && !is_summary) {
            const char *text = log + strlen(prefix);
            bool in_file = strncmp(text, "0:", 2) == 0;
            status_set("%s\n%s%.*s", status_message(), in_file ? file : "",
                       (int)(log + length - text) - in_file, text + in_file);
        }
        log += length + (log[length] != '\0');
    }
    return STATUS_FAILED;
}

static Status link_shader(const char *file, glslang_shader_t *shader, int messages,
                          Compiled *compiled) {
    glslang_program_t *program = glslang_program_create();
    glslang_program_add_shader(program, shader);
    Status status = STATUS_OK;
    if (glslang_program_link(program, messages)) {
        glslang_program_SPIRV_generate(program, GLSLANG_STAGE_COMPUTE);
        compiled->size = glslang_program_SPIRV_get_size(program) * sizeof(uint32_t);
        compiled->image = calloc(compiled->size + 1, 1);
        if (compiled->image)
            glslang_program_SPIRV_get(program, (uint32_t *)compiled->image);
        else
            status = status_no_memory();
    } else {
        status = compile_error(file, glslang_program_get_info_log(program));
    }
    glslang_program_delete(program);
    return status;
}

Status spirv_from_glsl(const Source *source, Compiled *compiled) {
    static bool started; /* glslang keeps its tables of built-ins, which are slow to make */
    started = started || glslang_initialize_process();
    /* The device's own limits are checked later, with a message that states them. */
    glslang_resource_t limits = *glslang_default_resource();
    limits.max_compute_work_group_size_x = limits.max_compute_work_group_size_y =
        limits.max_compute_work_group_size_z = INT32_MAX;
    glslang_input_t input = {
        .language = GLSLANG_SOURCE_GLSL,
        .stage = GLSLANG_STAGE_COMPUTE,
        .client = GLSLANG_CLIENT_VULKAN,
        .client_version = GLSLANG_TARGET_VULKAN_1_2,
        .target_language = GLSLANG_TARGET_SPV,
        .target_language_version = GLSLANG_TARGET_SPV_1_5,
        .code = source->file.text,
        .default_version = 450,
        .default_profile = GLSLANG_NO_PROFILE,
        .messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT,
        .resource = &limits,
    };
    char *preamble = make_preamble(source->defines);
    if (!preamble)
        return status_no_memory();
    glslang_shader_t *shader = glslang_shader_create(&input);
    glslang_shader_set_preamble(shader, preamble);
    bool preprocessed = glslang_shader_preprocess(shader, &input);
    glslang_shader_set_preamble(shader, ""); /* or parsing would expand the macros again */
    Status status = preprocessed && glslang_shader_parse(shader, &input)
                        ? link_shader(source->file.name, shader, (int)input.messages, compiled)
                        : compile_error(source->file.name, glslang_shader_get_info_log(shader));
    compiled->log = strdup(glslang_shader_get_info_log(shader));
    glslang_shader_delete(shader);
    free(preamble);
    return status;
}
