#include "bindings/cuda/compile/compile.h"

#include "bindings/cuda/compile/assembly.h"
#include "bindings/cuda/compile/image.h"
#include "bindings/cuda/compile/nvcc/kernels.h"
#include "bindings/cuda/compile/nvcc/nvcc.h"
#include "bindings/cuda/compile/nvrtc/nvrtc.h"
#include "bindings/cuda/compile/nvrtc/probed.h"
#include "bindings/cuda/compile/ptx.h"
#include "bindings/cuda/compile/remembered.h"
#include "bindings/cuda/compile/signature.h"

#include <stdio.h>
#include <string.h>

static Status compile_as_it_is(const Source *source, Compiled *compiled) {
    Program program = {0};
    Status status = nvrtc_compile(source, "", (Strings){0}, &program);
    program_hand_over(&program, compiled);
    return status;
}

static const Compiler by_nvrtc = {probed_compile, nvrtc_describe, "nvrtc",
                                  .has_repeatable_failures = true};
static const Compiler by_nvcc = {nvcc_compile_kernels, nvcc_describe, .name = "nvcc"};
static const Compiler for_builtins = {compile_as_it_is, nvrtc_describe, .name = "builtin"};

Status compile_builtin(const Source *source, Compiled **compiled) {
    return cache_compile(&for_builtins, source, compiled);
}

static Status compile_cuda(const Source *source, Compiled **compiled) {
    Source targeted = *source;
    targeted.arch = source->arch ? source->arch : source->device_arch;
    const char *failure = NULL;
    *compiled = remembered_find(&targeted, &failure);
    if (*compiled)
        return failure ? status_failed("%s", failure) : STATUS_OK;
    Status status = cache_compile(source->compiler ? &by_nvcc : &by_nvrtc, &targeted, compiled);
    /* nvcc may take many seconds to find the same fault again. */
    if (status == STATUS_OK)
        remembered_add(&targeted, *compiled, NULL);
    else if (status == STATUS_FAILED && source->compiler && *compiled &&
             !(*compiled)->files.unknown)
        remembered_add(&targeted, *compiled, status_message());
    return status;
}

/* `file` is the source's file; in PTX, the comments have been blanked. */
static Status find_kernels(const Source *source, const SourceFile *file, bool cubin,
                           Compiled *compiled) {
    TRY(image_validate(file, cubin));
    for (size_t i = 0; i < compiled->kernel_count; i++) {
        CompiledKernel *kernel = &compiled->kernels[i];
        char symbol[IMAGE_LONGEST_SYMBOL];
        TRY(image_find_kernel(file, source->kernels.items[i], symbol));
        if (!(kernel->symbol = strdup(symbol)))
            return status_no_memory();
        if (!cubin)
            TRY(signature_from_ptx(kernel, file->text));
    }
    return STATUS_OK;
}

static Status take_compiled(const Source *source, bool cubin, Compiled **compiled) {
    const SourceFile *file = &source->file;
    if (source->defines.count || source->options.count || source->arch)
        return status_failed("%s is compiled already, and takes no defines, options or arch",
                             file->name);
    TRY(compiled_new(source->kernels.count, compiled));
    TRY(compiled_copy_image(*compiled, file));
    char *image = (*compiled)->image;
    if (!cubin)
        ptx_blank_comments(image);
    TRY(find_kernels(source, &(SourceFile){.name = file->name, .text = image, .size = file->size},
                     cubin, *compiled));
    memcpy(image, file->text, file->size); /* the driver gets the file as it is */
    return STATUS_OK;
}

static Status make_image(const Source *source, Compiled **compiled) {
    const char *language = source->language;
    bool cubin = strcmp(language, "cubin") == 0;
    *compiled = NULL;
    if (cubin || strcmp(language, "ptx") == 0)
        return take_compiled(source, cubin, compiled);
    if (language[0] && strcmp(language, "cuda") != 0)
        return status_failed("%s is %s; CUDA takes cuda, ptx or cubin", source->file.name,
                             language);
    return compile_cuda(source, compiled);
}

/* The driver assembles PTX itself, but tells nothing of spills, and a dry run has no driver. So the
 * toolkit does it too, where it can. */
static void add_assembled(const Source *source, Compiled *compiled) {
    char target[ARCH_LONGEST], arch[ARCH_LONGEST];
    ptx_target(compiled->image, target);
    /* PTX for sm_90a or sm_100f needs that letter. */
    const char *letter = target + strspn(target, "sm_0123456789");
    snprintf(arch, sizeof arch, "%s%s", source->device_arch, letter);
    const Source ptx = {
        .language = "ptx",
        .file = {.name = source->file.name,
                 .text = compiled->image,
                 .size = strlen(compiled->image)},
        .arch = arch,
        .device_arch = source->device_arch,
    };
    if ((compiled->assembled = remembered_find(&ptx, &(const char *){NULL})))
        return;
    Compiled *assembled = NULL;
    if (cache_compile(&assembler, &ptx, &assembled) == STATUS_OK) {
        remembered_add(&ptx, assembled, NULL);
        compiled->assembled = compiled_hold(assembled);
    }
    compiled_release(assembled);
}

Status compile_source(const Source *source, Compiled **compiled) {
    TRY(make_image(source, compiled));
    if (source->device_arch && !image_is_cubin((*compiled)->image) && !(*compiled)->assembled)
        add_assembled(source, *compiled);
    return STATUS_OK;
}

void compile_forget(void) {
    remembered_clear();
}
