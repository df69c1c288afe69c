#include "bindings/cuda/compile/nvrtc/nvrtc.h"

#include "bindings/cuda/compile/log.h"
#include "bindings/cuda/compile/trace.h"
#include "bindings/sources/embedded.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Headers of the C and C++ libraries, which NVRTC lacks. */
#define SHIM_FOLDER "bindings/cuda/compile/include/"

/* NVRTC looks for headers beside the program, so under a relative name a file in the current folder
 * would take a toolkit header's place. --no-source-include stops that, but also keeps the toolkit's
 * own headers from finding their neighbours. A #line gives messages the real name. */
#define PROGRAM_NAME "/dev/null/kernel.cu"

static Status check(nvrtcResult result) {
    return result == NVRTC_SUCCESS
               ? STATUS_OK
               : status_failed("NVRTC failed: %s", nvrtc.GetErrorString(result));
}

static bool is_shim(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, SHIM_FOLDER "%s", name);
    return embedded_find(path) != NULL;
}

static bool toolkit_has(const char *name) {
    const char *const folders[] = {nvrtc.headers, nvrtc.cccl, nvrtc.crt};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folders[i], name);
        if (folders[i][0] && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* A header in memory hides every one on disk, wherever its folder would have come in the search. */
static bool is_offered(const SourceFile *fallback) {
    return !is_shim(fallback->name) && (fallback->early || !toolkit_has(fallback->name));
}

static bool is_among(const char *name, const SourceFile *files, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(files[i].name, name) == 0)
            return true;
    }
    return false;
}

bool nvrtc_is_toolkit_file(const char *path) {
    return trace_below(path, nvrtc.headers) || trace_below(path, nvrtc.cccl) ||
           trace_below(path, nvrtc.crt);
}

/* Our headers and libcu++ define some of the same macros with different text. A user can do nothing
 * about those warnings. */
static bool is_our_doing(const char *file, int warning) {
    enum { MACRO_REDEFINED = 47 };
    return is_shim(file) || (warning == MACRO_REDEFINED && nvrtc_is_toolkit_file(file));
}

/* --resume does not track the toolkit's headers: it compares the toolkit's version instead. */
static Origin origin_of(const char *name, const Source *source) {
    bool of_nvrtc = strncmp(name, "__nv_", strlen("__nv_")) == 0 && !strchr(name, '/');
    bool was_given = is_shim(name) || is_among(name, source->headers, source->header_count) ||
                     is_among(name, source->fallbacks, source->fallback_count);
    if (of_nvrtc || was_given)
        return ORIGIN_MEMORY;
    bool of_toolkit = trace_is_under(name, nvrtc.headers) || trace_is_under(name, nvrtc.cccl) ||
                      trace_is_under(name, nvrtc.crt);
    return of_toolkit ? ORIGIN_TOOLKIT : ORIGIN_USER;
}

static Status create(const Source *source, const char *trailer, nvrtcProgram *handle) {
    size_t most = source->header_count + source->fallback_count + embedded_count, count = 0;
    const char **names = calloc(2 * most, sizeof *names), **texts = names + most;
    char *text = NULL;
    char shown[PATH_MAX];
    snprintf(shown, sizeof shown, "%s", source->file.name);
    for (char *at = shown; (at = strpbrk(at, "\"\\\r\n"));)
        *at = '_';
    /* The blank line ends a comment or macro whose last line was continued. */
    if (!names ||
        asprintf(&text, "#line 1 \"%s\"\n%s\n\n%s", shown, source->file.text, trailer) < 0) {
        free(names);
        return status_no_memory();
    }
    for (; count < source->header_count; count++) {
        names[count] = source->headers[count].name;
        texts[count] = source->headers[count].text;
    }
    for (size_t i = 0; i < source->fallback_count; i++) {
        if (is_offered(&source->fallbacks[i])) {
            names[count] = source->fallbacks[i].name;
            texts[count++] = source->fallbacks[i].text;
        }
    }
    for (const EmbeddedFile *file = embedded_files; file < embedded_files + embedded_count;
         file++) {
        if (strncmp(file->name, SHIM_FOLDER, strlen(SHIM_FOLDER)) == 0) {
            names[count] = file->name + strlen(SHIM_FOLDER);
            texts[count++] = file->text;
        }
    }
    Status status =
        check(nvrtc.CreateProgram(handle, text, PROGRAM_NAME, (int)count, texts, names));
    free(text);
    free(names);
    return status;
}

typedef struct {
    const char **items;
    int count;
} Options;

static void add(Options *options, const char *flag, const char *value) {
    if (value && !value[0])
        return;
    options->items[options->count++] = flag;
    if (value)
        options->items[options->count++] = value;
}

bool options_name_standard(Strings options) {
    for (size_t i = 0; i < options.count; i++) {
        if (strncmp(options.items[i] + strspn(options.items[i], "-"), "std", 3) == 0)
            return true;
    }
    return false;
}

static void list_options(const Source *source, bool minimal, Options *options) {
    if (minimal)
        add(options, "-minimal", NULL);
    add(options, "-arch", source->arch);
    add(options, "-default-device", NULL);
    add(options, source->is_builtin ? "-w" : VERBOSE_PTXAS, NULL);
    /* NVRTC's own cache starts the driver, and hides the cost of a compile. */
    if (nvrtc.major * 10 + nvrtc.minor >= 129)
        add(options, "-no-cache", NULL);
    if (!options_name_standard(source->options))
        add(options, "-std=c++17", NULL);
    for (size_t i = 0; i < source->defines.count; i++)
        add(options, "-D", source->defines.items[i]);
    for (size_t i = 0; i < source->include.count; i++)
        add(options, "-I", source->include.items[i]);
    add(options, "-I", nvrtc.headers);
    add(options, "-I", nvrtc.cccl);
    add(options, "-I", nvrtc.crt);
    for (size_t i = 0; i < source->options.count; i++)
        add(options, source->options.items[i], NULL);
}

static char *read_log(nvrtcProgram handle) {
    size_t size = 0;
    char *log =
        nvrtc.GetProgramLogSize(handle, &size) == NVRTC_SUCCESS && size > 1 ? malloc(size) : NULL;
    if (!log || nvrtc.GetProgramLog(handle, log) != NVRTC_SUCCESS) {
        free(log);
        return NULL;
    }
    /* There is a NUL between what ptxas reports and its errors. */
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        if (log[i])
            log[length++] = log[i];
    }
    while (length > 0 && strchr("\n ", log[length - 1]))
        length--;
    log[length] = '\0';
    return log;
}

/* One run of the compiler. */
typedef struct {
    const Source *source;
    const char *trailer;
    Strings expressions;
    bool minimal, traced;
    nvrtcResult result;
} Attempt;

static Status build(nvrtcProgram handle, Attempt *attempt, Program *program) {
    const Source *source = attempt->source;
    for (size_t i = 0; i < attempt->expressions.count; i++)
        TRY(check(nvrtc.AddNameExpression(handle, attempt->expressions.items[i])));
    size_t most = 24 + 2 * (source->defines.count + source->include.count) + source->options.count;
    Options options = {calloc(most, sizeof(char *)), 0};
    if (!options.items)
        return status_no_memory();
    Trace trace = {0};
    if (attempt->traced)
        trace_open(&trace);
    options.count = trace_options(&trace, options.items);
    list_options(source, attempt->minimal, &options);
    attempt->result = nvrtc.CompileProgram(handle, options.count, options.items);
    free(options.items);
    program->log = read_log(handle);
    log_drop_warnings(program->log, is_our_doing);
    log_tidy(program->log, attempt->result != NVRTC_SUCCESS);
    Status status = trace_read(&trace, origin_of, source, &program->files);
    /* A bad option or define stops it before it reads anything. */
    if (attempt->result == NVRTC_ERROR_INVALID_OPTION ||
        (trace.list && attempt->result != NVRTC_SUCCESS))
        program->files.unknown = false;
    trace_close(&trace);
    TRY(status);
    if (attempt->result == NVRTC_SUCCESS || !program->log)
        return check(attempt->result);
    return status_failed("%s does not compile:\n%s", source->file.name, program->log);
}

static Status read_ptx(nvrtcProgram handle, Program *program) {
    size_t size = 0;
    TRY(check(nvrtc.GetPTXSize(handle, &size)));
    if (!(program->ptx = calloc(size + 1, 1)))
        return status_no_memory();
    return check(nvrtc.GetPTX(handle, program->ptx));
}

/* A cubin loads on a driver older than NVRTC, which PTX does not; a virtual arch has only PTX. */
static Status collect(nvrtcProgram handle, Strings expressions, Program *program) {
    TRY(check(nvrtc.GetCUBINSize(handle, &program->size)));
    bool is_cubin = program->size > 0;
    if (!is_cubin)
        TRY(check(nvrtc.GetPTXSize(handle, &program->size)));
    program->image = calloc(program->size + 1, 1);
    program->symbols = calloc(expressions.count + 1, sizeof(char *));
    if (!program->image || !program->symbols)
        return status_no_memory();
    TRY(check((is_cubin ? nvrtc.GetCUBIN : nvrtc.GetPTX)(handle, program->image)));
    if (is_cubin)
        TRY(read_ptx(handle, program));
    for (size_t i = 0; i < expressions.count; i++) {
        const char *symbol = NULL;
        TRY(check(nvrtc.GetLoweredName(handle, expressions.items[i], &symbol)));
        if (!(program->symbols[program->symbol_count++] = strdup(symbol)))
            return status_no_memory();
    }
    return STATUS_OK;
}

static Status run(Attempt *attempt, Program *program) {
    nvrtcProgram handle = NULL;
    program_free(program);
    TRY(create(attempt->source, attempt->trailer, &handle));
    Status status = build(handle, attempt, program);
    if (status == STATUS_OK)
        status = collect(handle, attempt->expressions, program);
    nvrtc.DestroyProgram(&handle);
    if (status != STATUS_OK) {
        free(program->image);
        program->image = NULL;
    }
    return status;
}

/* If the toolkit is too old for the card, the case is skipped. Any other architecture that NVRTC
 * does not know may be a typing mistake, so NVRTC is left to refuse it. */
static Status check_architecture(const Source *source) {
    int cc = (int)strtol(source->arch + strcspn(source->arch, "0123456789"), NULL, 10);
    if (cc != toolkit_card() || cc == 0 || nvrtc_knows(cc))
        return STATUS_OK;
    return status_unavailable(
        "NVRTC %d.%d cannot compile for sm_%d; install a toolkit that can, or "
        "set CUDA_HOME to one",
        nvrtc.major, nvrtc.minor, cc);
}

/* NVRTC starts a third sooner without textures, surfaces and the device's runtime API. A source
 * that turns out to need them is compiled again, which would cost too much with large headers.
 * A kernel that uses too much memory would only fail again. */
Status nvrtc_compile(const Source *source, const char *trailer, Strings expressions,
                     Program *program) {
    TRY(nvrtc_load());
    TRY(check_architecture(source));
    Attempt attempt = {source, trailer, expressions, .traced = true};
    bool is_small = !strstr(source->file.text, "include <") && source->header_count <= 1;
    attempt.minimal = nvrtc.major * 10 + nvrtc.minor >= 124 && (source->is_builtin || is_small);
    Status status = attempt.minimal ? run(&attempt, program) : STATUS_FAILED;
    if (status == STATUS_OK || (attempt.minimal && strstr(status_message(), " uses too much ")))
        return status;
    attempt.minimal = false;
    status = run(&attempt, program);
    if (attempt.result != NVRTC_ERROR_INVALID_OPTION)
        return status;
    attempt.traced = false;
    return run(&attempt, program);
}

void program_hand_over(Program *program, Compiled *compiled) {
    compiled->image = program->image;
    compiled->size = program->size;
    compiled->ptx = program->ptx;
    compiled->log = program->log;
    compiled->files = program->files;
    *program = (Program){.symbols = program->symbols, .symbol_count = program->symbol_count};
    program_free(program);
}

void program_free(Program *program) {
    for (size_t i = 0; i < program->symbol_count; i++)
        free(program->symbols[i]);
    free(program->symbols);
    free(program->ptx);
    free(program->log);
    files_read_free(&program->files);
    free(program->image);
    *program = (Program){0};
}
