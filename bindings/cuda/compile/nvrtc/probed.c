#include "bindings/cuda/compile/nvrtc/probed.h"

#include "bindings/cuda/compile/diagnosis.h"
#include "bindings/cuda/compile/nvrtc/nvrtc.h"
#include "bindings/cuda/compile/signature.h"

#include <stdio.h>
#include <stdlib.h>

static Status explain(const Source *source) {
    const char *log = status_message();
    if (strstr(log, "util_type.cuh(") && strstr(log, "source file \"iostream\""))
        return status_unavailable("%s uses CUB, which NVRTC can compile only in a toolkit newer "
                                  "than this one; add compiler = \"nvcc\"",
                                  source->file.name);
    return diagnosis_explain(source, "__nv_name_map(", diagnosis_nvrtc_hint(source, log));
}

/* NVRTC gives the same result code for every error in a source, so only its log tells the cause. */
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
    Status status = nvrtc_compile(&probed, END_CHECK, expressions, program);
    if (status == STATUS_FAILED && lacks_a_name(program->log)) {
        probed.options = (Strings){options, own + 2};
        status = nvrtc_compile(&probed, END_CHECK, expressions, program);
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
    program_hand_over(&program, compiled);
    return status;
}
