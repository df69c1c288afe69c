#include "bindings/cuda/compile/nvcc/nvcc.h"

#include "bindings/cuda/compile/log.h"
#include "bindings/cuda/compile/nvcc/report.h"
#include "bindings/cuda/compile/nvrtc/nvrtc.h"
#include "bindings/cuda/compile/tools.h"
#include "bindings/system/preparing.h"

#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NEEDS "gpubench-needs"

/* Static, because it follows from the process's environment and NVRTC. It is written once. */
static struct {
    char path[PATH_MAX], folder[PATH_MAX];
    bool has_host_compiler;
} nvcc;

static void search(void) {
    char unused[PATH_MAX];
    bool found = tool_find("nvcc", nvcc.path);
    if (!found)
        nvcc.path[0] = '\0';
    memcpy(nvcc.folder, nvcc.path, sizeof nvcc.folder);
    dirname(nvcc.folder);
    nvcc.has_host_compiler = getenv("NVCC_CCBIN") || program_find_on_path("g++", unused);
}

Status nvcc_find(const char **path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search);
    *path = nvcc.path;
    if (!nvcc.path[0])
        return status_unavailable(
            "nvcc was not found; install the CUDA toolkit, or set CUDA_HOME or PATH");
    if (!nvcc.has_host_compiler)
        return status_unavailable("nvcc needs g++, which is not on PATH; install it, or set "
                                  "NVCC_CCBIN to a C++ compiler");
    return STATUS_OK;
}

void nvcc_survey(Facts *notes) {
    const char *path = NULL;
    if (nvcc_find(&path) == STATUS_OK)
        facts_text(notes, NULL, "nvcc: %s", path);
    else
        facts_text(notes, NULL, "%s", status_message());
}

static Status add_folders_of(const char *variable, Words *identity, Words *folders) {
    const char *at = getenv(variable);
    TRY(words_add(identity, "%s", at ? at : ""));
    while (at) {
        int length = (int)strcspn(at, ":");
        TRY(words_add(folders, "%.*s", length ? length : 1, length ? at : "."));
        at = at[length] ? at + length + 1 : NULL;
    }
    return STATUS_OK;
}

/* NVCC_CCBIN is a path, a name on PATH, or a folder. */
static Status identify_host_compiler(Words *identity) {
    const char *given = getenv("NVCC_CCBIN");
    char path[PATH_MAX];
    TRY(cache_identify(identity, given ? given : ""));
    if ((given && program_find_on_path(given, path)) || program_find_under(given, "gcc", path) ||
        program_find_on_path("gcc", path))
        TRY(cache_identify(identity, path));
    return program_find_on_path("g++", path) ? cache_identify(identity, path) : STATUS_OK;
}

Status nvcc_describe(Words *identity, HeaderFolders *folders) {
    static const char *const parts[] = {"nvcc", "nvcc.profile", "ptxas", "../nvvm/bin/cicc",
                                        "../lib64/libcudart_static.a"};
    TRY(nvcc_find(&(const char *){NULL}));
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", nvcc.folder, parts[i]);
        TRY(cache_identify(identity, path));
    }
    TRY(identify_host_compiler(identity));
    TRY(add_folders_of("CPATH", identity, &folders->open));
    TRY(add_folders_of("CPLUS_INCLUDE_PATH", identity, &folders->open));
    TRY(words_add(identity, "%s", getenv("LIBRARY_PATH") ? getenv("LIBRARY_PATH") : ""));
    TRY(words_add(&folders->open, "/usr/local/include"));
    TRY(words_add(&folders->shipped, "/usr/include"));
    return words_add(&folders->shipped, "%s/../include", nvcc.folder);
}

/* nvcc and GCC take options from many variables, such as NVCC_PREPEND_FLAGS, which would change the
 * code with nothing in the script to show it. They get only those that say where things are. */
static Status list_environment(const Scratch *scratch, Words *environment) {
    static const char *const kept[] = {"PATH",         "HOME",  "LD_LIBRARY_PATH",   "NVCC_CCBIN",
                                       "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH"};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        const char *value = getenv(kept[i]);
        if (value)
            TRY(words_add(environment, "%s=%s", kept[i], value));
    }
    TRY(words_add(environment, "SUNPRO_DEPENDENCIES=%s/" NEEDS, scratch->path));
    return words_add(environment, "TMPDIR=%s", scratch->path);
}

/* -H leaves out all that cuda_runtime.h brings in, so the cache needs a second list. GCC adds to it
 * in each of its runs, where nvcc's own -MD would cost one more. */
static Status read_needs(const Report *report, NvccRun *run) {
    char *rules = NULL;
    run->files.lacks_all = scratch_read(&run->scratch, NEEDS, &rules, &(size_t){0}) != STATUS_OK;
    Status status = rules ? report_read_needs(report, rules, &run->files) : STATUS_OK;
    free(rules);
    return status;
}

static Status execute(const Layout *layout, NvccRun *run) {
    Report report = {.layout = layout, .toolkit = nvcc.folder};
    clock_gettime(CLOCK_REALTIME, &report.start);
    Words environment = {0};
    Status status = list_environment(&run->scratch, &environment);
    char *printed = NULL;
    if (status == STATUS_OK)
        status = tool_run(&run->scratch, layout->arguments->items, environment.items, &printed,
                          &run->refused);
    words_free(&environment);
    if (status == STATUS_OK)
        status = report_read(&report, printed, &run->log, &run->files);
    free(printed);
    if (status == STATUS_OK)
        status = read_needs(&report, run);
    words_free(&report.system_folders);
    run->files.unknown = status != STATUS_OK;
    return status;
}

static Status list_arguments(const Source *source, Strings given, const NvccRun *run,
                             Words *arguments) {
    const char *arch = source->arch;
    if (!arch[0] || arch[strspn(arch, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return status_failed("arch must be a name such as sm_90a, not '%s'", arch);
    TRY(words_add(arguments, "%s", nvcc.path));
    TRY(words_add(arguments, "-arch=%s", arch));
    TRY(words_add(arguments, "--output-file=%s", run->output));
    TRY(words_add(arguments, "-Xcompiler=-H,-Xpreprocessor,-v"));
    if (!options_name_standard(source->options))
        TRY(words_add(arguments, "-std=c++17"));
    for (size_t i = 0; i < given.count; i++)
        TRY(words_add(arguments, "%s", given.items[i]));
    return STATUS_OK;
}

static Status build(const Source *source, const char *trailer, Strings given, NvccRun *run) {
    TRY(scratch_open(&run->scratch));
    snprintf(run->output, sizeof run->output, "%s/" NVCC_OUTPUT, run->scratch.path);
    Words arguments = {0};
    Layout layout = {.source = source, .scratch = &run->scratch, .arguments = &arguments};
    Status status = list_arguments(source, given, run, &arguments);
    if (status == STATUS_OK)
        status = layout_write(&layout, trailer);
    if (status == STATUS_OK)
        status = execute(&layout, run);
    words_free(&layout.folders);
    words_free(&arguments);
    return status;
}

Status nvcc_run(const Source *source, const char *trailer, Strings arguments, NvccRun *run) {
    nvcc_run_free(run);
    TRY(nvcc_find(&(const char *){NULL}));
    char what[PATH_MAX];
    snprintf(what, sizeof what, "building %s", source->file.name);
    preparing_begin(what);
    Status status = build(source, trailer, arguments, run);
    preparing_end();
    /* Quoted lines could leak a file. A library (no `compiler`) is trusted, and may keep them. */
    if (source->compiler)
        log_drop_quotations(run->log);
    log_tidy(run->log, run->refused);
    if (run->refused)
        return status_failed("%s does not compile:\n%s", source->file.name,
                             run->log ? run->log : "nvcc gave no reason");
    return status;
}

void nvcc_run_free(NvccRun *run) {
    scratch_close(&run->scratch);
    files_read_free(&run->files);
    free(run->log);
    *run = (NvccRun){0};
}
