/* nvcc cannot be asked for the symbol of a C++ name. So each name gets a function that takes the
 * kernel's address, which instantiates a template and keeps a static kernel, and whose PTX then
 * spells the symbol. The address is struck out before the PTX is assembled, so that the image holds
 * the kernels as the user's own build would. */
#include "bindings/cuda/compile/nvcc/kernels.h"

#include "bindings/cuda/compile/diagnosis.h"
#include "bindings/cuda/compile/log.h"
#include "bindings/cuda/compile/nvcc/nvcc.h"
#include "bindings/cuda/compile/ptx.h"
#include "bindings/cuda/compile/signature.h"
#include "bindings/sources/embedded.h"
#include "bindings/system/preparing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROBE "gpubench_probe.h"
#define PROBE_SYMBOL "_ZN10__gpubench7__probe"
#define NAMES "the kernels' names"
#define POINTER "__gpubench_kernel_"

static Status write_trailer(Strings names, char **trailer) {
    size_t size = 0;
    FILE *out = open_memstream(trailer, &size);
    if (!out)
        return status_no_memory();
    fputs(END_CHECK "\n#line 1 \"" NAMES "\"\n", out);
    for (size_t i = 0; i < names.count; i++)
        fprintf(out,
                "extern \"C\" __device__ __attribute__((__used__)) void " POINTER "%zu("
                "const void **__to) { "
                "__to[0] = &__gpubench::__probe<decltype(__gpubench::__describe(%s))>; "
                "__to[1] = (const void *)(%s); }\n",
                i, names.items[i], names.items[i]);
    return fclose(out) == 0 ? STATUS_OK : status_no_memory();
}

/* The probe comes first, out of reach of the source's macros. */
static Status run_with_probe(const Source *source, const char *trailer, NvccRun *run) {
    static const char *const arguments[] = {"-ptx"};
    size_t header_count = source->header_count, option_count = source->options.count;
    SourceFile *headers = calloc(header_count + 1, sizeof *headers);
    const char **options = calloc(option_count + 1, sizeof *options);
    Status status = headers && options ? STATUS_OK : status_no_memory();
    if (status == STATUS_OK) {
        const EmbeddedFile *probe = embedded_find("bindings/cuda/compile/include/" PROBE);
        headers[0] = (SourceFile){.name = PROBE, .text = probe->text};
        for (size_t i = 0; i < header_count; i++)
            headers[i + 1] = source->headers[i];
        options[0] = "--pre-include=" PROBE;
        for (size_t i = 0; i < option_count; i++)
            options[i + 1] = source->options.items[i];
        Source probed = *source;
        probed.headers = headers;
        probed.header_count = header_count + 1;
        probed.options = (Strings){options, option_count + 1};
        status = nvcc_run(&probed, trailer, (Strings){arguments, 1}, run);
    }
    free(options);
    free(headers);
    return status;
}

/* Moves what a run made into `compiled`, with its log after any earlier one. */
static Status take_output(const Source *source, Status status, NvccRun *run, Compiled *compiled) {
    if (run->log) {
        char *earlier = compiled->log;
        if (asprintf(&compiled->log, "%s%s%s", earlier ? earlier : "", earlier ? "\n" : "",
                     run->log) < 0)
            compiled->log = NULL;
        free(earlier);
    }
    if (run->refused)
        return diagnosis_explain(source, NAMES "(", diagnosis_hint(status_message()));
    TRY(status);
    free(compiled->image);
    compiled->image = NULL;
    return scratch_read(&run->scratch, NVCC_OUTPUT, &compiled->image, &compiled->size);
}

static Status make_ptx(const Source *source, Compiled *compiled) {
    char *trailer = NULL;
    NvccRun run = {0};
    Status status = write_trailer(source->kernels, &trailer);
    if (status == STATUS_OK)
        status = run_with_probe(source, trailer, &run);
    compiled->files = run.files;
    run.files = (FilesRead){0};
    status = take_output(source, status, &run, compiled);
    nvcc_run_free(&run);
    free(trailer);
    return status;
}

/* The body of the function for kernel `index`, which may be declared before it is defined. */
static const char *find_pointer(const char *code, size_t index) {
    char name[64];
    snprintf(name, sizeof name, POINTER "%zu(", index);
    for (const char *at = code; (at = strstr(at, name));) {
        at += strcspn(at, "{;");
        if (*at == '{')
            return at;
    }
    return "";
}

/* `code` is the image with its comments blanked, so offsets are the same in both. */
static Status read_pointer(const char *code, size_t index, Compiled *compiled) {
    CompiledKernel *kernel = &compiled->kernels[index];
    const char *at = find_pointer(code, index), *end = at + strcspn(at, "}");
    Status status = STATUS_OK;
    while (status == STATUS_OK && (at = memmem(at, (size_t)(end - at), ", ", 2))) {
        at += 2;
        size_t length = strspn(at, PTX_NAME_CHARACTERS);
        char *operand = strndup(at, length);
        if (!operand)
            return status_no_memory();
        if (strncmp(operand, PROBE_SYMBOL, strlen(PROBE_SYMBOL)) == 0) {
            status = signature_from_probe(kernel, operand);
        } else if (!kernel->symbol && ptx_find_parameters(code, operand)) {
            memset(compiled->image + (at - code), ' ', length);
            compiled->image[at - code] = '0';
            kernel->symbol = operand;
            operand = NULL;
        }
        free(operand);
    }
    return status;
}

static Status read_kernels(const Source *source, Compiled *compiled) {
    char *code = strdup(compiled->image);
    if (!code)
        return status_no_memory();
    ptx_blank_comments(code);
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < compiled->kernel_count; i++) {
        status = read_pointer(code, i, compiled);
        if (status == STATUS_OK && !compiled->kernels[i].symbol)
            status = status_failed("%s has no such kernel: %s is no __global__ function that it "
                                   "defines",
                                   source->file.name, source->kernels.items[i]);
    }
    free(code);
    return status;
}

static Status assemble(const Source *source, Compiled *compiled) {
    static const char *const arguments[] = {"-cubin", VERBOSE_PTXAS};
    Source ptx = *source;
    ptx.language = "ptx";
    ptx.file.text = compiled->image;
    ptx.file.size = compiled->size;
    compiled->ptx = compiled->image;
    compiled->image = NULL;
    NvccRun run = {0};
    Status status = nvcc_run(&ptx, "", (Strings){arguments, 2}, &run);
    compiled->files.unknown |= run.files.unknown;
    status = take_output(source, status, &run, compiled);
    nvcc_run_free(&run);
    return status;
}

static Status build(const Source *source, Compiled *compiled) {
    TRY(make_ptx(source, compiled));
    TRY(read_kernels(source, compiled));
    bool is_virtual = strncmp(source->arch, "compute_", strlen("compute_")) == 0;
    return is_virtual ? STATUS_OK : assemble(source, compiled);
}

Status nvcc_compile_kernels(const Source *source, Compiled *compiled) {
    char what[PATH_MAX];
    snprintf(what, sizeof what, "building %s", source->file.name);
    preparing_begin(what);
    Status status = build(source, compiled);
    preparing_end();
    return status;
}
