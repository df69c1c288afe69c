#include "bindings/cuda/compile/probed.h"

#include "bindings/cuda/compile/nvrtc.h"
#include "bindings/cuda/compile/signature.h"

#include <stdio.h>
#include <stdlib.h>

/* Does not compile where the source has left something open. */
#define END_OF_SOURCE "the end of the source"
#define TRAILER "#line 1 \"" END_OF_SOURCE "\"\nstruct __closed; typedef ::__closed __all_closed;"

static const char *hint_for(const char *log) {
    static const char *const host_code[] = {
        "<<<",        "main(",    "cudaMalloc", "cudaMemcpy", "__host__ function",
        "<iostream>", "<vector>", "<torch/"};
    for (size_t i = 0; i < sizeof host_code / sizeof *host_code; i++) {
        if (strstr(log, host_code[i]))
            return "\n(only device code compiles here: put host code under #ifndef __CUDACC_RTC__)";
    }
    if (strstr(log, "'wgmma") || strstr(log, "'setmaxnreg"))
        return "\n(this instruction needs arch = \"sm_90a\", and such a card)";
    if (strstr(log, "cannot open source file \"cu") || strstr(log, "source file \"crt/"))
        return "\n('gpubench devices' shows where the toolkit's headers were found)";
    return "";
}

/* The start of the first line that has `mark`, or `end` where none before it does. */
static const char *line_with(const char *log, const char *end, const char *mark) {
    const char *at = memmem(log, (size_t)(end - log), mark, strlen(mark));
    while (at && at > log && at[-1] != '\n')
        at--;
    return at ? at : end;
}

/* NVRTC blames a file of its own for a name that is no kernel, and again after any other error. */
static Status explain(const Source *source) {
    const char *log = status_message(), *end = log + strlen(log), *name = source->file.name;
    const char *first = line_with(log, end, "error: ");
    const char *in_names = line_with(log, end, "__nv_name_map("),
               *in_trailer = line_with(log, end, END_OF_SOURCE);
    if (strstr(log, "util_type.cuh(") && strstr(log, "source file \"iostream\""))
        return status_unavailable(
            "%s uses CUB, which NVRTC can compile only in a toolkit newer than this one", name);
    if (first != end && first == in_trailer)
        return status_failed(
            "%s does not compile: it ends with a brace left open, or without a semicolon", name);
    if (first != end && first == in_names) {
        const char *cause = strstr(first, "error: ") + strlen("error: ");
        const char *line_end = cause + strcspn(cause, "\n");
        if (line_with(cause, line_end, "__describe") != line_end)
            return status_failed("%s has no such kernel: the name is of a variable, of several "
                                 "overloads, or of a template without its arguments",
                                 name);
        return status_failed("%s has no such kernel: %.*s", name, (int)(line_end - cause), cause);
    }
    end = line_with(log, in_trailer < in_names ? in_trailer : in_names,
                    " detected in the compilation of ");
    while (end > log && strchr("\n ", end[-1]))
        end--;
    return status_failed("%.*s%s", (int)(end - log), log, hint_for(log));
}

/* NVRTC has one result for all faults of a source, so only its log tells them apart. */
static bool lacks_a_name(const char *log) {
    return log && (strstr(log, "is undefined") || strstr(log, "namespace"));
}

/* nvcc gives every kernel names such as INFINITY and int64_t, while kernels written for NVRTC often
 * define those themselves. So they are offered only to a source that turns out to lack a name. */
static Status compile_as_nvcc(const Source *source, Strings expressions, Program *program) {
    size_t own = source->options.count;
    const char **options = calloc(own + 2, sizeof *options);
    if (!options)
        return status_no_memory();
    options[0] = "--pre-include=gpubench_implicit.h";
    options[1] = "--pre-include=gpubench_probe.h";
    for (size_t i = 0; i < own; i++)
        options[i + 2] = source->options.items[i];
    Source probed = *source;
    probed.options = (Strings){options + 1, own + 1};
    Status status = nvrtc_compile(&probed, TRAILER, expressions, program);
    if (status == STATUS_FAILED && lacks_a_name(program->log)) {
        probed.options = (Strings){options, own + 2};
        status = nvrtc_compile(&probed, TRAILER, expressions, program);
    }
    free(options);
    return status;
}

/* For kernel i, symbols[2i] is its own symbol and symbols[2i + 1] spells its parameters. */
static Status compile(const Source *source, Program *program) {
    size_t count = source->kernels.count;
    char **expressions = calloc(2 * count + 1, sizeof *expressions);
    Status status = expressions ? STATUS_OK : status_no_memory();
    for (size_t i = 0; i < 2 * count && status == STATUS_OK; i++) {
        const char *form =
            i % 2 ? "&__gpubench::__probe<decltype(__gpubench::__describe(%s))>" : "%s";
        if (asprintf(&expressions[i], form, source->kernels.items[i / 2]) < 0) {
            expressions[i] = NULL;
            status = status_no_memory();
        }
    }
    if (status == STATUS_OK) {
        Strings list = {(const char *const *)expressions, 2 * count};
        status = compile_as_nvcc(source, list, program);
    }
    for (size_t i = 0; expressions && i < 2 * count; i++)
        free(expressions[i]);
    free(expressions);
    return status == STATUS_FAILED ? explain(source) : status;
}

Status probed_compile(const Source *source, Compiled *compiled) {
    Program program = {0};
    Status status = compile(source, &program);
    for (size_t i = 0; status == STATUS_OK && i < program.symbol_count / 2; i++) {
        CompiledKernel *kernel = &compiled->kernels[i];
        kernel->symbol = program.symbols[2 * i];
        program.symbols[2 * i] = NULL;
        status = signature_from_probe(kernel, program.symbols[2 * i + 1]);
    }
    compiled->image = program.image;
    compiled->size = program.size;
    compiled->log = program.log;
    compiled->files = program.files;
    program_free(&(Program){.symbols = program.symbols, .symbol_count = program.symbol_count});
    return status;
}
